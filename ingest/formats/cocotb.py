"""cocotb's ``results.xml``."""

from collections.abc import Iterator
from typing import Any
from xml.sax import ContentHandler, SAXException

from defusedxml import DefusedXmlException

from silcorr.correlate.data.numbers import number
from silcorr.ingest.formats import Format, Observation, ToolFile

MAX_DEPTH = 100
_TIME_UNITS = ("fs", "ps", "ns", "us", "ms", "sec")


class _Cases(ContentHandler):
    """Collects each test case as its element closes."""

    def __init__(self, file: ToolFile) -> None:
        from defusedxml.expatreader import DefusedExpatParser

        super().__init__()
        self.file = file
        self.parser = DefusedExpatParser()
        self.parser.setContentHandler(self)
        self.done: list[Observation] = []
        self.case: Observation | None = None
        self.facts: dict[str, str] = {}
        self.line = self.depth = 0

    def startElement(self, name: str, attrs: Any) -> None:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise self.file.error(None, f"the XML is nested more than {MAX_DEPTH} deep. Is it cocotb's?")
        if name == "testcase":
            self.case = Observation(attrs.get("name"), status="ok", variant={"module": attrs.get("classname", "")})
            self.facts, self.line = dict(attrs), self.parser.getLineNumber() or 0
        elif self.case and name == "property":
            self.facts[attrs.get("name", "")] = attrs.get("value", "")
        elif self.case and name in ("failure", "error"):
            self.case.fail("cocotb reports a failure")
        elif self.case and name == "skipped":
            self.case.status = "missing"

    def endElement(self, name: str) -> None:
        self.depth -= 1
        if name != "testcase" or not self.case:
            return
        if "sim_time_ns" in self.facts:
            duration, unit = self.facts["sim_time_ns"], "ns"
        else:
            duration, unit = self.facts.get("sim_time_duration", ""), self.facts.get("sim_time_unit", "")
        if unit not in _TIME_UNITS:  # such as steps, whose length the file does not state
            duration, unit = "", "s"
        self.case.add("time", number(duration), unit, self.line)
        self.case.add("host_time", number(self.facts.get("time", "")), "s", self.line)
        self.done.append(self.case)
        self.case = None


def _read(file: ToolFile) -> Iterator[Observation]:
    cases = _Cases(file)
    try:
        for line, block in file.blocks():
            cases.parser.feed(block.lstrip() if line == 1 and block.lstrip().startswith("<?") else block)
        cases.parser.close()
    except DefusedXmlException as error:
        raise file.error(None, "the XML declares entities, which cocotb never does.") from error
    except SAXException:
        cases.done.append((cases.case or Observation()).fail("the XML is cut off or damaged"))
    yield from cases.done


FORMAT = Format(
    name="cocotb",
    description="cocotb results.xml",
    signature=r"""<testcase\s[^<>]{0,5000}sim_time_ns=|<property\s+name=["']sim_time_duration""",
    keywords=("sim_time_",),
    read=_read,
)
