"""Talking to the dashboard's socket without a browser, as a tab that obeys no message would."""

from contextlib import contextmanager

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.sync.client import connect


class Wire:
    def __init__(self, socket):
        self.socket = socket

    def next(self, kind=None):
        """The next message, or the next of that kind."""
        while True:
            message = ForwardMsg.FromString(self.socket.recv(60))
            if kind in (None, message.WhichOneof("type")):
                return message

    def run(self, page="", query="", press=None):
        """Run a page, and note its `session` and its `elements`. `press` is a button's id."""
        self.request(page, query, press)
        self.elements = []
        while (message := self.next()).WhichOneof("type") != "script_finished":
            if message.HasField("new_session"):
                self.session = message.new_session.initialize.session_id
            self.elements.append(message.delta.new_element)
        return self

    def request(self, page="", query="", press=None):
        message = BackMsg()
        message.rerun_script.page_name, message.rerun_script.query_string = page, query
        if press:
            message.rerun_script.widget_states.widgets.add(id=press, trigger_value=True)
        self.socket.send(message.SerializeToString())

    def element(self, kind, label):
        return next(getattr(e, kind) for e in self.elements if getattr(e, kind).label == label)

    def make_download(self, file_id):
        """The address of a file that is made when its button is pressed; '' if that is refused."""
        message = BackMsg()
        message.backend_operation_request.session_id = self.session
        message.backend_operation_request.deferred_file.file_id = file_id
        self.socket.send(message.SerializeToString())
        return self.next("backend_operation_response").backend_operation_response.deferred_file.url


@contextmanager
def wire(client, resume=None, **headers):
    """A socket with the cookies and headers of an HTTP client. `resume` is a session's id."""
    request = client.build_request("GET", "/_stcore/stream", headers=headers)
    with connect(
        str(request.url.copy_with(scheme="ws")),
        subprotocols=["streamlit", "none", *filter(None, [resume])],
        additional_headers=[
            (name, value)
            for name, value in request.headers.multi_items()
            if name not in ("host", "connection")
        ],
        proxy=None,
        max_size=None,
    ) as socket:
        yield Wire(socket)
