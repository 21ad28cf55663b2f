"""A saved file with one field changed, as by a slip in an editor or a fault in a disk."""

import copy
import json

_REMOVED = object()
_OTHERS = [_REMOVED, None, 0, -1, 1, 7, 0.5, 1e300, 10**30, "", "x", True, [], [1], [[1]], {}]


def places(value, path=()):
    """The path of every field. Of a long list, only those of its ends."""
    if isinstance(value, dict):
        keys = list(value)
    elif isinstance(value, list):
        keys = range(len(value)) if len(value) < 3 or isinstance(value[0], dict) else [0, -1]
    else:
        keys = []
    for key in keys:
        yield (*path, key)
        yield from places(value[key], (*path, key))


def at(value, path):
    for key in path:
        value = value[key]
    return value


def replacements(value):
    """Values of every type, and some that are near to this one."""
    if isinstance(value, list) and value:
        return [*_OTHERS, value[:1], value[:-1], value + value[-1:], value[::-1]]
    if isinstance(value, int | float):
        return [*_OTHERS, -value, 100 * value, value + 1]
    return _OTHERS


def edited(file, path, value):
    file = copy.deepcopy(file)
    if value is _REMOVED:
        del at(file, path[:-1])[path[-1]]
    else:
        at(file, path[:-1])[path[-1]] = value
    return json.dumps(file).encode()
