"""MusicXML: `document` opens the file, `parts` has music21 read it, `reader` makes the score."""
