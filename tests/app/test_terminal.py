"""What terminals really send: nothing is decided or lost except by its own key."""

import random
import string
import time

import pytest

from mneia_tui.app.terminal import Decoder
from mneia_tui.memory.db import journal_rows
from tests.memories import propose, remember
from tests.terminal import ENTER, TAB, Terminal

CSI = "\x1b["
# The keys that decide, and so the worst to find inside a sequence.
VERDICTS = "yrsue120bRqnvpMS"
# Alt with these edits the text.
READLINE = "bdfy"


def alt_key(pick):
    key = pick.choice([k for k in VERDICTS + string.ascii_lowercase + ". \r" if k not in READLINE])
    key = pick.choice([key, "y"])
    code = ord(key)
    forms = [f"\x1b{key}", f"{CSI}{code};3u", f"{CSI}27;3;{code}~", f"{CSI}{code};131u"]
    return pick.choice(forms)


def other_key(pick):
    code = ord(pick.choice(VERDICTS))
    return pick.choice(
        [
            f"\x1bO{pick.choice('PQRS')}",
            f"\x1bO2{pick.choice('PQS')}",
            f"{CSI}1;{pick.randint(2, 8)}{pick.choice('PQRS')}",
            f"{CSI}{pick.choice([2, *range(11, 35)])}{pick.choice(['~', ';2~', '^'])}",
            f"{CSI}23$",
            f"{CSI}[{pick.choice('ABCDE')}",
            f"\x1b{CSI}15~",
            f"{CSI}E",
            f"{CSI}{pick.choice([57358, 57376, 57427, 57428, 57441, 57442])};{pick.randint(1, 2)}u",
            f"{CSI}{code};1:3u",
        ]
    )


def report(pick):
    end = pick.choice(["\x07", "\x1b\\"])
    return pick.choice(
        [
            f"{CSI}I",
            f"{CSI}O",
            f"{CSI}<35;{pick.randint(1, 80)};{pick.randint(1, 24)}M",
            f"{CSI}MC{pick.choice(VERDICTS)}2",
            f"{CSI}?{pick.choice([1, 1004, 2027])};2$y",
            f"{CSI}4;2$y",
            f"{CSI}?65;1;2;4;6;9;15;16;17;18;21;22;28;32;42c",
            f"{CSI}>1;4000;21c",
            f"{CSI}?25u",
            f"{CSI}12;21R",
            f"\x1b]11;rgb:1e1e/2b2b/2e2e{end}",
            f"\x1b]52;c;{'eXl5cnJy' * 20}{end}",
            "\x1bP>|kitty(0.32.2)\x1b\\",
            "\x1bP1+r524742=382f382f38\x1b\\",
            "\x1b_Gi=12;ENOENT:no such entry\x1b\\",
        ]
    )


def noise(pick):
    """A sequence that types nothing and decides nothing."""
    return pick.choice([alt_key, other_key, report])(pick)


def text(pick):
    """Text that no key of its own typed: what is sent, and what it says."""
    words = "".join(pick.choices(VERDICTS + "不要记录卡ну", k=pick.choice([1, 2, 5, 12])))
    codes = ":".join(str(ord(letter)) for letter in words)
    forms = [f"{CSI}200~{words}{CSI}201~", *(f"{CSI}{key};;{codes}u" for key in (0, 13, 32, 51))]
    return pick.choice(forms), words


def pressed(pick, key):
    if key.isupper():
        return pick.choice([key, f"{CSI}{ord(key.lower())};2;{ord(key)}u"])
    return pick.choice([key, f"{CSI}{ord(key)}u", f"{CSI}{ord(key)};129;{ord(key)}u"])


def send(terminal, pick, sequences):
    """In bursts, with some sequences cut in two. A terminal never cuts Alt from its key."""
    burst = ""
    for sequence in sequences:
        cut = pick.randrange(2, len(sequence)) if len(sequence) > 2 else 0
        if cut and not sequence.startswith("\x1b\x1b") and pick.random() < 0.2:
            terminal.send(burst + sequence[:cut])
            time.sleep(0.002)
            terminal.read(0)
            burst, sequence = "", sequence[cut:]
        burst += sequence
    terminal.send(burst)


def decoded(*reads):
    decoder = Decoder()
    found = [message for read in reads for message in decoder.feed(read)]
    found += decoder.after_silence(60)
    return [getattr(m, "key", None) or getattr(m, "text", type(m).__name__) for m in found]


@pytest.mark.parametrize("seed", range(2))
def test_in_the_editor_all_text_arrives_and_nothing_else_does(store, seed):
    pick = random.Random(seed)
    first, second = (propose(store, title) for title in ("Alpha", "Bravo"))
    sequences, typed = ["e", TAB], ""
    for _ in range(120):
        key, (sent, words) = pick.choice(VERDICTS), text(pick)
        sequences += [noise(pick), pressed(pick, key), noise(pick), sent]
        typed += key + words
    with Terminal() as terminal:
        terminal.wait_for("q quit")
        send(terminal, pick, [*sequences, ENTER, "q"])
        assert terminal.finish() == 0
    assert (store.get(first.id).body, store.get(second.id)) == (typed, second)


@pytest.mark.parametrize("seed", range(2))
def test_in_the_list_only_a_verdict_s_own_key_decides(store, seed):
    pick = random.Random(seed)
    old, new = remember(store, "Use tabs"), propose(store, "Do not use tabs")
    ids = [propose(store, title).id for title in ("Alpha", "Bravo", "Charlie", "Delta", "Echo")]
    keys, start = ["1", *pick.choices("yr", k=len(ids))], journal_rows.after(store.db, 0)[-1].seq
    sequences = []
    for key in keys:
        for _ in range(40):
            sequences += [noise(pick), text(pick)[0], pick.choice(["\x1bb", "н", "\x1bOM"])]
        sequences.append(pressed(pick, key))
    with Terminal() as terminal:
        terminal.wait_for("q quit")
        send(terminal, pick, [*sequences, "q"])
        assert terminal.finish() == 0
    wanted = ["active" if key == "y" else "rejected" for key in keys]
    assert [item.status for item in store.items([old.id, new.id, *ids])] == ["active", *wanted]
    assert len({entry.action for entry in journal_rows.after(store.db, start)} - {None}) == len(
        keys
    )


def test_a_sequence_means_the_same_wherever_a_read_ends():
    pick = random.Random(0)
    for _ in range(400):
        sequence = pick.choice([report(pick), other_key(pick), text(pick)[0]])
        if not sequence.startswith("\x1b\x1b"):
            whole = decoded(f"{sequence}y")
            assert whole[-1] == "y"
            assert decoded(*sequence, "y") == whole, repr(sequence)


@pytest.mark.parametrize(
    ("reads", "meaning"),
    [
        (["\x1b"], ["escape"]),
        (["\x1b", "r"], ["escape", "r"]),
        (["\x1br"], ["alt+r"]),
        (["\x1bPy"], ["alt+P", "y"]),
        ([f"\x1b{CSI}D"], ["alt+left"]),
        ([f"{CSI}12;"], []),
        ([f"{CSI}32~{CSI}50;2~{CSI}3~"], ["delete"]),
        ([f"{CSI}12;{CSI}A"], ["up"]),
        ([f"{CSI}1;1:3A{CSI}9999999u{CSI}0;;99999999999u"], ["\0"]),
        ([f"{CSI}47;2;63u{CSI}108;3;64u"], ["question_mark", "@"]),
        ([f"{CSI}200~a\x1b", f"y{CSI}A{CSI}201~"], [f"a\x1by{CSI}A"]),
        # Textual's private parser names these, so they fail if it changes.
        ([f"\x1bOr{CSI}57401;129;50u{CSI}57414u"], ["2", "2", "enter"]),
        ([f"{CSI}13;2u{CSI}Z{CSI}97;5u\x01"], ["shift+enter", "shift+tab", "ctrl+a", "ctrl+a"]),
        ([f"{CSI}<0;3;4M{CSI}48;24;80;480;800t{CSI}I"], ["MouseDown", "Resize", "AppFocus"]),
        ([f"{CSI}?2026;2$y"], ["TerminalSupportsSynchronizedOutput"]),
    ],
)
def test_what_each_sequence_means(reads, meaning):
    assert decoded(*reads) == meaning
