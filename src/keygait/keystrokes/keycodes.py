"""Browser `keyCode`s, and the names that browsers and key loggers give the same keys."""

import re
import string
from unicodedata import normalize

import numpy as np

UNKNOWN = 0
BACKSPACE = 8
SHIFT = 16
CONTROL = 17
ALT = 18
CAPS_LOCK = 20
META = 91
ALT_GRAPH = 225
COMPOSING = 229

# Indexed by a sample's codes: one code for each key, whichever browser sent it. Firefox has its
# own for ; = - and Meta. Elsewhere 173 is Mute, which nobody types with.
CANONICAL = np.arange(256, dtype=np.uint8)
CANONICAL[[59, 61, 173, 224, COMPOSING]] = [186, 187, 189, META, UNKNOWN]
CANONICAL.flags.writeable = False

_SHIFTED_DIGITS = (
    "parenright exclam at numbersign dollar percent asciicircum ampersand asterisk parenleft"
)
# The US layout: a key's code, its characters and its names.
_PRINTING = {
    32: (" ", "space spacebar"),
    186: (";:", "semicolon colon oem1 oemsemicolon"),
    187: ("=+", "equal equals plus oemplus"),
    188: (",<", "comma less oemcomma"),
    189: ("-_", "minus underscore oemminus"),
    190: (".>", "period dot greater oemperiod"),
    191: ("/?", "slash question oem2 oemquestion"),
    192: ("`~", "backquote grave asciitilde oem3 oemtilde"),
    219: ("[{", "bracketleft braceleft leftbrace leftbracket openbracket oem4 oemopenbrackets"),
    220: ("\\|", "backslash bar oem5 oempipe"),
    221: (
        "]}",
        "bracketright braceright rightbrace rightbracket closebracket oem6 oemclosebrackets",
    ),
    222: ("'\"", "quote apostrophe quotedbl oem7 oemquotes"),
    **{
        48 + n: (f"{n}{sign}", f"digit{n} d{n} {name}")
        for n, (sign, name) in enumerate(zip(")!@#$%^&*(", _SHIFTED_DIGITS.split(), strict=True))
    },
    **{ord(c): (c + c.lower(), f"key{c.lower()}") for c in string.ascii_uppercase},
}
_OTHER_NAMES = {
    UNKNOWN: "unidentified unknown dead process compose fn fnlock packet "
    "keyboardtouch screentouch virtualkeyboardtouch",
    BACKSPACE: "backspace bksp back",
    9: "tab",
    12: "clear",
    13: "enter return numpadenter kpenter penter",
    SHIFT: "shift shiftkey lshiftkey rshiftkey",
    CONTROL: "control ctrl controlkey lcontrolkey rcontrolkey",
    ALT: "alt option lmenu rmenu",
    19: "pause",
    CAPS_LOCK: "capslock caps capital",
    27: "escape esc",
    33: "pageup prior pgup",
    34: "pagedown next pgdn",
    35: "end",
    36: "home",
    37: "arrowleft left",
    38: "arrowup up",
    39: "arrowright right",
    40: "arrowdown down",
    44: "printscreen snapshot",
    45: "insert",
    46: "delete del",
    META: "meta os cmd command win windows super",
    93: "contextmenu menu apps",
    106: "numpadmultiply multiply",
    107: "numpadadd add",
    109: "numpadsubtract subtract",
    110: "numpaddecimal decimal",
    111: "numpaddivide divide",
    144: "numlock",
    145: "scrolllock scroll",
    174: "audiovolumedown",
    175: "audiovolumeup",
    176: "mediatracknext",
    177: "mediatrackprevious",
    178: "mediastop",
    179: "mediaplaypause",
    181: "audiovolumemute",
    ALT_GRAPH: "altgraph altgr isolevel3shift",
    226: "intlbackslash oem102 oembackslash",
    **{96 + n: f"numpad{n} kp{n}" for n in range(10)},
    **{111 + n: f"f{n}" for n in range(1, 25)},
}
_CHARACTERS = {c: code for code, (characters, _) in _PRINTING.items() for c in characters}
_CHARACTERS |= {"\b": BACKSPACE, "\t": 9, "\n": 13, "\r": 13}
_NAMES = {
    name: code
    for code, names in (_OTHER_NAMES | {code: n for code, (_, n) in _PRINTING.items()}).items()
    for name in names.split()
}
_NAMES |= {
    sided: _NAMES[name]
    for name in ("shift", "control", "ctrl", "alt", "meta", "os", "cmd", "win", "windows", "super")
    for side in ("left", "right", "l", "r")
    for sided in (name + side, side + name)
}
# As pynput, .NET, Linux, Windows and Java write them: Key.space, Keys.A, KEY_A, VK_SPACE, VC_A.
_PREFIX = re.compile(r"^(keys?\.|key_|v[kc]_)(?=.)")

# What people press while they type. A layout's own letters take codes from 160 up.
TYPING_CODES = [
    *(code for code in (*_PRINTING, *_OTHER_NAMES) if code < 112 and code not in (12, 19, 44)),
    *(59, 60, 61, 63, 92, 144, *range(160, 256)),
]


def key_code(name: str) -> int | None:
    """The `keyCode` of a character, or of a key's name in a browser or a logger, in any case.

    A character that the US layout lacks is `UNKNOWN`; a name that is not a key's gives `None`.

    >>> key_code("?"), key_code("KeyA"), key_code("Key.shift_r"), key_code("é"), key_code("mouse")
    (191, 65, 16, 0, None)
    """
    if len(name) > 1:
        name = _PREFIX.sub("", normalize("NFKC", name).lower())
    if len(name) <= 1:
        return _CHARACTERS.get(name, UNKNOWN)
    return _NAMES.get(re.sub(r"[\W_]", "", name))
