"""Sources: where a monitor's rows come from. A new one is a file here, and a line below."""

POLLERS = {
    "file": "engine.live.sources.files.file:GrowingFile",
    "folder": "engine.live.sources.files.folder:Folder",
    "sqlite": "engine.live.sources.sql.query:Query",
    "postgres": "engine.live.sources.sql.query:Query",
    "replay": "engine.live.sources.replay:Replay",
}
