from mirplug import Entry

ENTRIES: list[Entry] = []
