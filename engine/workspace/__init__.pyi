from .events import KINDS as KINDS
from .events import OF_ROWS as OF_ROWS
from .events import STATES as STATES
from .events import WAITING as WAITING
from .events import WITHOUT_READINGS as WITHOUT_READINGS
from .events import Event as Event
from .events import is_shelved as is_shelved
from .monitors import Monitor as Monitor
