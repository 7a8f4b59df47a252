"""Writes letters.bin: how likely each letter is in a word, given the two before it.

Usage: python3 scripts/letter-table.py /usr/share/dict

The word lists are Debian 12's wamerican (SCOWL, by Kevin Atkinson), wngerman (igerman98, by
Björn Jacke), wfrench, wspanish, witalian and wdutch (OpenTaal). Only letter counts are taken.
"""

import math
import random
import re
import sys
import unicodedata
from collections import Counter
from pathlib import Path

SHARES = {"american-english": 50, "ngerman": 12, "french": 8, "spanish": 8, "italian": 4, "dutch": 6}
# Dictionaries lack these, and routes are full of them.
JARGON_SHARE = 12
JARGON = """admin ajax api app asp auth blog cache cdn cfg cgi cms conf cron crm csrf css csv ctrl db
dev dns doc docs env faq feed file ftp geo git graph hook html http id img info js json jwt key lib
list log mail mgmt msg my net new oauth page pdf php pkg ql query quick rest rpc rss sdk seo set get
shop sms smtp soap sql src ssl sso svg sync sys tag tmp txt ui url user util view web wiki work wp
xml zip""".split()
SYMBOLS = "`abcdefghijklmnopqrstuvwxyz"  # The first stands for a word's start or end.
CRATE = Path(__file__).parent / "../crates/profile"
TEST_WORDS = set(re.findall("[a-z]{6,}", (CRATE / "tests/route-words.txt").read_text().lower()))


def words_of(name: str) -> list[str]:
    text = Path(sys.argv[1], name).read_text().lower()
    if name == "ngerman":
        text = text.replace("ä", "ae").replace("ö", "oe").replace("ü", "ue").replace("ß", "ss")
    text = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", text))
    return sorted({word for word in text.split() if re.fullmatch("[a-z]{3,10}", word)} - TEST_WORDS)


lists = [words_of(name) for name in SHARES] + [JARGON]
shares = [*SHARES.values(), JARGON_SHARE]
random.seed(1)
counts: Counter[str] = Counter()
for _ in range(1_000_000):
    # Three in ten are two words run together.
    parts = random.choices(lists, shares, k=2 if random.random() < 0.3 else 1)
    word = "``" + "".join(map(random.choice, parts)) + "`"
    counts.update(word[at : at + 3] for at in range(len(word) - 2))
for triple, count in list(counts.items()):
    counts[triple[1:]] += count


def chances(context: str, fallback: list[float], weight: float) -> list[float]:
    """A rare context leans on the shorter one."""
    seen = [counts[context + symbol] for symbol in SYMBOLS]
    return [(1 - weight) * (n + 50 * p) / (sum(seen) + 50) + weight * p for n, p in zip(seen, fallback)]


table = bytearray()
for first in SYMBOLS:
    for second in SYMBOLS:
        for chance in chances(first + second, chances(second, [1 / 27] * 27, 0.03), 0.1):
            # Quarters of a bit, against letters drawn at random, as a signed byte.
            table.append(round(4 * math.log2(chance * 27)) % 256)
(CRATE / "src/sanitize/letters.bin").write_bytes(table)
