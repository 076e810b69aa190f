from mirplug import Entry, hookimpl

MIRPLUG_API = 1


@hookimpl
def mirplug_components() -> list[Entry]:
    return []
