"""Follows the links of a site, and counts the rows behind each count."""

import html
import re
from collections import deque
from urllib.parse import parse_qs, parse_qsl, urlencode, urljoin, urlsplit

COUNT = re.compile(
    r"(?:Its |All )?([\d,]+)(?: (?:common )?(?:pair|workload|group|total|classe|gap)s?)?(?:, uncorrected)?"
)
LISTS = ("pairs", "compare", "gate-workloads", "changes", "misses", "choices", "classes", "run", "worklist")
"""The pages that a count may open. Elsewhere a number is a name, as a night's is."""
FILTERS = {"rule", "gap", "trained", "charged", "miscounted", "feature", "members", "where", "design"}
SUBJECTS = {"gate": "night", "gap": "id", "baseline": "name", "correction": "name"}
"""The pages of which each one is visited, and what tells them apart."""


class Crawl:
    """Visits one link of each kind. `faults` has the dead ones, and the counts that open other rows."""

    def __init__(self, server, *starts):
        self.faults, self.counts, self.pages = [], [], {}
        self._http, self._runs = server.http, server.names()
        waiting, kinds, read = deque((start, "the start", "") for start in starts), set(), set()
        while waiting:
            address, source, text = waiting.popleft()
            address, page = self._get(address, origin := f"{text!r} on {source}")
            if page and (count := COUNT.fullmatch(text)) and name_of(address) in LISTS:
                self._check(int(count[1].replace(",", "")), address, origin)
            for target, words in links_in(address, page) if address not in read else ():
                if (kind := self._kind(address, target, words)) not in kinds:
                    kinds.add(kind)
                    waiting.append((target, address, words))
            read.add(address)

    def rows(self, address, origin=""):
        """Those of the table that an address opens, on all of its pages."""
        address, page = self._get(address, origin)
        tables = re.findall("<tbody>(.*?)</tbody>", page.rpartition('id="pairs"')[2], re.DOTALL)
        shown = "".join(tables if name_of(address) == "worklist" else tables[:1])
        onward = [target for target, words in links_in(address, page) if words in ("Next", "Better")]
        return re.findall("<tr>(.*?)</tr>", shown) + (self.rows(onward[0], origin) if onward else [])

    def _check(self, count, address, origin):
        rows = self.rows(address, origin)
        self.counts.append(address)
        if not count == len(rows) == len(set(rows)):
            self.faults.append(f"{origin} opens {len(rows)} rows, of which {len(set(rows))} differ: {address}")

    def _kind(self, source, target, words):
        """A link's page and the sort of selection that it has. For a count, also where it stands and its filter."""
        page, asked = name_of(target), parameters(target)
        if "download" in asked or page == "pairs.csv":
            return page, "download"
        runs = [run for side in ("predicted", "measured") for run in asked.get(side, [])]
        is_stored = all(run in self._runs for run in runs + asked.get("name", []) * (page == "run"))
        selection = bool(runs), is_stored, "suite" in asked, "subset" in asked, len(runs) > 2 or "rival" in asked
        kind = page, selection, *asked.get(SUBJECTS.get(page), ())
        if not COUNT.fullmatch(words) or page in ("gate", "workload"):
            return kind
        which = [value for name in ("night", "status", "part", "change", "gap") for value in asked.get(name, ())]
        return *kind, name_of(source), frozenset(FILTERS & asked.keys()), *which

    def _get(self, address, origin):
        """The address that a link ends at, and the page's text. That of a download or of an error is empty."""
        if address not in self.pages:
            response = self._http.get(address, follow_redirects=True)
            if response.status_code != 200:
                said = re.findall('<p class="verdict bad">(.*?)</p>', response.text, re.DOTALL)
                self.faults.append(f"{origin} gives {response.status_code}: {address} {said}")
            is_page = response.status_code == 200 and "content-disposition" not in response.headers
            self.pages[address] = plain(str(response.url)), response.text.partition("</head>")[2] if is_page else ""
        return self.pages[address]


def links_in(address, page):
    """The target and the words of each link to the site, with those of the charts' points."""
    found = re.findall(r'<a [^>]*?href="([^"]*)"[^>]*>(.*?)</a>', page, re.DOTALL)
    found += [(target, "a point") for target in re.findall(r"&#34;([a-z-]+\?.*?)&#34;", page)]
    targets = [(html.unescape(target), html.unescape(words)) for target, words in found]
    return [(plain(urljoin(address, to)), words) for to, words in targets if not to.startswith(("#", "http"))]


def plain(address):
    """An address without its host or its anchor, and with its parameters in order."""
    parts = urlsplit(address)
    return f"/{name_of(address)}?{urlencode(sorted(parse_qsl(parts.query), key=lambda each: each[0]))}"


def name_of(address):
    return urlsplit(address).path.strip("/")


def parameters(address):
    return parse_qs(urlsplit(address).query)
