"""What English, Italian, German and French scores call instruments, desks and keys.

Spellings have no case, accents, dots or spaces, and a plural in -s need not be listed.
Abbreviations that editions use for different instruments (Tb, Trb, Clb) are left out on purpose.
"""

_INSTRUMENTS = {
    "piccolo": "picc pic ottavino ott flautopiccolo flpicc piccoloflute kleineflote klfl "
    "piccoloflote pikkolo petiteflute ptefl",
    "flute": "fl flt flauto flauti flote floten floete floeten grosseflote grfl grandeflute gdefl",
    "alto flute": "afl altfl flautocontralto altflote flutealto",
    "oboe": "ob oboi oboen hoboe hoboen hautbois hb htb hautb",
    "english horn": "eh ehn enghn enghorn coranglais corang ca cornoinglese coringl cingl "
    "englischhorn englhorn englhr",
    "clarinet": "cl clar clt clarinetto clarinetti klarinette klarinetten kl klar clarinette",
    "bass clarinet": "bcl bclar basscl bassclar clarinettobasso clbasso clarone bassklarinette "
    "bkl bassklar clarinettebasse",
    "basset horn": "cornodibassetto cornidibassetto bassetthorn cordebasset",
    "bassoon": "bsn bn bssn fg fag fagotto fagotti fagott fagotte basson bon",
    "contrabassoon": "cbsn cbn doublebassoon dbn cfg cfag controfagotto contrafagotto "
    "kontrafagott kfg kfag contrebasson",
    "saxophone": "sax sassofono saxophon saxofon",
    "alto saxophone": "altosax asax altsaxophon",
    "tenor saxophone": "tenorsax tsax tenorsaxophon",
    "horn": "hn hrn hr frenchhorn frhn fhn corno corni cor horner hoerner waldhorn",
    "trumpet": "tpt trp trpt tr tromba trombe clarino clarini trompete trompeten trompette",
    "cornet": "cnt crt cornetta kornett piston cornetapistons",
    "trombone": "tbn tbne trbn trbne tromboni posaune posaunen pos",
    "alto trombone": "atbn altposaune trombonealto",
    "tenor trombone": "ttbn tenorposaune trombonetenore",
    "bass trombone": "btbn basstbn bassposaune bpos trombonebasso trombonebasse",
    "tuba": "tba basstuba",
    "timpani": "timp tmp timpano tympani kettledrum pauke pauken pk timbale timb",
    "percussion": "perc percussione percussioni schlagzeug schlagwerk batterie",
    "bass drum": "bd grancassa grossetrommel grtr grossecaisse",
    "snare drum": "sd snare sidedrum tamburo kleinetrommel kltr caisseclaire",
    "cymbal": "cym piatti becken cymbale",
    "triangle": "tri trgl triangolo triangel",
    "glockenspiel": "glock glsp campanelli jeudetimbres",
    "xylophone": "xyl xilofono silofono xylophon",
    "harp": "hp hrp arpa arpe harfe harfen hfe harpe",
    "celesta": "cel celeste",
    "piano": "pno pf pianoforte klavier klav",
    "harpsichord": "hpd hpschd cembalo cemb clavicembalo clavecin",
    "organ": "org organo orgel orgue",
    "violin": "vln vn vl viol vno vni vlni violino violini violine violinen geige geigen "
    "violon von",
    "viola": "vla va vle viole violen bratsche bratschen br alto",
    "cello": "vc vlc vcl vcello vcelle celli violoncello violoncelli violoncell violoncelle",
    "double bass": "cb db dbl dblbass dbass bass basses doublebasses stringbass contrabass "
    "contrabasses contrabasso contrabassi contrabbasso contrabbassi basso bassi violone "
    "kontrabass kontrabasse kontrabaesse kb contrebasse basse",
}
SCORE_ORDER = tuple(_INSTRUMENTS)
INSTRUMENTS = {
    spelling + plural: instrument
    for plural in ("s", "")
    for instrument, spellings in _INSTRUMENTS.items()
    for spelling in [instrument.replace(" ", ""), *spellings.split()]
}

_DESKS = (
    "i one first primo primi prima erste erstes erster premier premiers premiere",
    "ii two second secondo secondi seconda seconds seconde zweite zweites zweiter deuxieme",
    "iii three third terzo terza dritte drittes dritter troisieme",
    "iv four fourth quarto quarta vierte viertes vierter quatrieme",
    "v fifth",
    "vi sixth",
    "vii seventh",
    "viii eighth",
)
ROMAN = tuple(words.split()[0] for words in _DESKS)
DESKS = {word: desk for desk, words in enumerate(_DESKS, start=1) for word in words.split()}

# B is B flat, as in German scores: no orchestra mixes it with an instrument in B natural.
_KEYS = {
    "c": "do ut",
    "d": "re",
    "eb": "es eflat mib mibemolle mibemol",
    "e": "mi",
    "f": "fa",
    "g": "sol",
    "ab": "as aflat lab labemolle labemol",
    "a": "la",
    "b": "bb bflat sib sibemolle sibemol balto bbalto bbasso bbbasso",
    "h": "si",
}
KEYS = {word: key for key, words in _KEYS.items() for word in [key, *words.split()]}
