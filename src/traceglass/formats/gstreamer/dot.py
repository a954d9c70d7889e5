"""The graph of a pipeline, from the Graphviz text that GStreamer writes with a statement a line.

Clusters are elements, nodes are pads, and the edges that are not invisible are links.
"""

import json
import re
from dataclasses import dataclass, field

from traceglass.formats._builder import Builder

_EDGE = re.compile(r"(\w+) -> (\w+)(.*)")
_NODE = re.compile(r'(\w+) \[color=.*?label="(.*?)(?:\\n|")')


@dataclass
class _Cluster:
    name: str = ""  # empty for a cluster that only groups pads
    type: str = ""
    is_bin: bool = False
    properties: dict[str, str] = field(default_factory=dict)

    def take_label(self, label: str) -> None:
        self.type, self.name, *rest = [*label.split("\\n"), ""]
        pairs = (line.partition("=") for line in rest if not line.startswith("["))
        self.properties = {key: value for key, _, value in pairs if value}


def _caps(attributes: str) -> str | None:
    label = re.search(r'label="(.*?\\l)"', attributes)
    if not label:
        return None
    return ", ".join(line.strip().replace(": ", "=", 1) for line in label[1].split("\\l")[:-1])


@dataclass
class _Graph:
    elements: list[_Cluster] = field(default_factory=list)
    pads: dict[str, tuple[_Cluster, str]] = field(default_factory=dict)
    edges: dict[str, tuple[str, str | None]] = field(default_factory=dict)

    def read(self, text: str) -> bool:
        """Returns whether the text is whole."""
        owners: list[_Cluster] = []  # for each open cluster, the element that it is or lies in
        is_new = is_whole = False
        for line in map(str.strip, text.splitlines()):
            if line.startswith("subgraph "):
                is_new = True
                owners.append(owners[-1] if owners else _Cluster())
            elif line == "}":
                is_whole = not owners
                del owners[-1:]
            elif is_new and owners and line.startswith('label="') and "\\n" in line:
                is_new = False
                owners[-1].is_bin = True
                owners[-1] = _Cluster()
                owners[-1].take_label(line[7:].removesuffix('";'))
                self.elements.append(owners[-1])
            elif edge := _EDGE.match(line):
                if 'style="invis"' not in edge[3]:
                    self.edges[edge[1]] = edge[2], _caps(edge[3])
            elif owners and (node := _NODE.match(line)):
                self.pads[node[1]] = owners[-1], node[2]
        return is_whole

    def real_peer(self, node: str) -> tuple[_Cluster, str] | None:
        """The pad that a link reaches, through the ghost pads of any bins."""
        for _ in range(200):
            if node not in self.edges:
                break
            node = self.edges[node][0]
            if node in self.pads and not self.pads[node][0].is_bin:
                return self.pads[node]
        return None


def add_graph(text: str, file_name: str, builder: Builder) -> None:
    graph = _Graph()
    if not graph.read(text):
        message = "A picture of the pipeline is cut short or unreadable"
        builder.report("bad_graph", "warning", message, place=f"in {file_name}")
    named: set[str] = set()
    for each in graph.elements:
        if each.name in named:
            message = "Elements in different bins have the same name, so their figures are mixed"
            builder.report("equal_names", "warning", message, place=f"for {each.name}")
        named.add(each.name)
        description = {
            "element": each.name,
            "type": each.type,
            "is_bin": each.is_bin,
            "properties": each.properties,
        }
        builder.set_metadata(f"gst.element.{each.name}", _compact(description))
    for node, (owner, pad) in graph.pads.items():
        if not owner.is_bin and (peer := graph.real_peer(node)):
            link = {
                "from_element": owner.name,
                "from_pad": pad,
                "to_element": peer[0].name,
                "to_pad": peer[1],
                "caps": graph.edges[node][1],
            }
            builder.set_metadata(f"gst.link.{owner.name}:{pad}", _compact(link))


def _compact(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))
