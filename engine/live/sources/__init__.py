"""Sources: where a monitor's rows come from. A new one is a file here, and a line below."""

POLLERS = {
    "file": "engine.live.sources.file:GrowingFile",
    "folder": "engine.live.sources.folder:Folder",
    "sqlite": "engine.live.sources.query:Query",
    "postgres": "engine.live.sources.query:Query",
    "replay": "engine.live.sources.replay:Replay",
}
