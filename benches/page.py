"""The tables of docs/performance.md. Each stands between a comment with its name, and one that ends it."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from statistics import geometric_mean
from typing import Any

from rows import WAYS, Figures, Row, table

# By data and by codec: "ratio", and GB/s to "compress" and to "decompress".
Race = dict[str, dict[str, dict[str, float]]]

BLOCK = re.compile(r"(<!-- bench: (?P<name>[\w ]+) -->\n).*?(<!-- end -->)", re.DOTALL)
# A peer wins if it is this much smaller, or this much faster.
MARGINS = {"ratio": ("smaller", 1.01), "compress": ("faster to compress", 1.1), "decompress": ("faster to decode", 1.1)}


def cell(result: dict[str, float] | None) -> str:
    return (
        f"{result['ratio']:#.4g}".rstrip(".") + " · {compress:.2f} / {decompress:.2f}".format(**result)
        if result
        else ""
    )


def race(results: Race) -> str:
    codecs = list(dict.fromkeys(codec for each in results.values() for codec in each))
    return table(
        ["", *codecs], [[data, *(cell(each.get(codec)) for codec in codecs)] for data, each in results.items()]
    )


def means(results: Race) -> dict[str, dict[str, float]]:
    """Each codec's geometric means over the data."""
    first = next(iter(results.values()))
    return {
        codec: {key: geometric_mean(each[codec][key] for each in results.values()) for key in result}
        for codec, result in first.items()
    }


def bounded(by_bound: dict[str, Race]) -> str:
    return race({f"{bound} of the range": means(results) for bound, results in by_bound.items()})


def kernels(found: dict[str, Any]) -> str:
    lines = [[name, *(f"{shares[way]:.2f}" for way in WAYS)] for name, shares in found["shares"].items()]
    return table([f"as a share of {found['copy']:.1f} GB/s", "to compress", "to decompress"], lines)


def tiles(growth: dict[str, dict[str, float]]) -> str:
    codecs = next(iter(growth.values()))
    return table(
        ["tile", *codecs], [[tile, *(f"{x - 1:+.0%}" for x in each.values())] for tile, each in growth.items()]
    )


def pairs(values: dict[str, str]) -> str:
    return table(["", ""], values.items())


def topic(rows: Sequence[Row]) -> str:
    return table(["", "ratio", ""], [[row.what, f"{row.figure:.2f}", row.detail] for row in rows])


def wins(races: dict[str, Race]) -> Iterator[list[str]]:
    """For each peer, the data on which it beats the first codec of a race, and by what factor."""
    found: dict[tuple[str, str], list[str]] = {}
    for suffix, results in races.items():
        for data, each in results.items():
            (name, ours), *rivals = each.items()
            for peer, theirs in rivals:
                for key, (how, margin) in MARGINS.items():
                    if not peer.startswith(name) and (factor := theirs[key] / ours[key]) >= margin:
                        found.setdefault((peer, how), []).append(f"{data}{suffix} ({factor:.2f})")
    for (peer, how), cases in sorted(found.items()):
        yield [peer, how, ", ".join(cases)]


def topics(results: Sequence[Row | Figures]) -> dict[str, list[Row]]:
    found: dict[str, list[Row]] = {}
    for row in results:
        if isinstance(row, Row) and row.topic:
            found.setdefault(row.topic, []).append(row)
    return found


def figures(results: Sequence[Row | Figures]) -> dict[str, Any]:
    return {each.name: each.values for each in results if isinstance(each, Figures)}


FORMS: dict[str, Callable[[Any], str]] = {
    "weights": race,
    "arrays": race,
    "others": race,
    "bounded arrays": bounded,
    "kernels": kernels,
    "tiles": tiles,
    "appending": pairs,
    "machine": pairs,
}


def tables(results: Sequence[Row | Figures]) -> dict[str, str]:
    """The tables of all that is not a row."""
    found = figures(results)
    texts = {name: form(found[name]) for name, form in FORMS.items() if name in found}
    if {"weights", "arrays", "others", "bounded arrays"} <= found.keys():
        races = {"": found["weights"] | found["arrays"] | found["others"]}
        races |= {f" at {bound}": each for bound, each in found["bounded arrays"].items()}
        texts["wins"] = table(["peer", "is", "on (by a factor of)"], wins(races))
    return texts


def publish(path: Path, results: Sequence[Row | Figures]) -> None:
    """Rewrite the page's tables and plots. One without results stays, and is named."""
    import plot  # Only publishing needs Matplotlib.

    texts = tables(results) | {name: topic(rows) for name, rows in topics(results).items()}

    def refreshed(block: re.Match[str]) -> str:
        if block["name"] not in texts:
            print(f"NOT REFRESHED: the table {block['name']!r} has no results", file=sys.stderr)
            return block[0]
        return f"{block[1]}\n{texts[block['name']]}\n\n{block[3]}"

    path.write_text(BLOCK.sub(refreshed, path.read_text("utf-8")), "utf-8")
    found = figures(results)
    if saving := topics(results).get("saving"):
        plot.speedups(path.with_name("performance-saving.svg"), saving)
    if "weights" in found:
        plot.ratio_and_speed(path.with_name("performance.svg"), "Weights of four models", means(found["weights"]))
    if "arrays" in found and "bounded arrays" in found:
        by_bound = {bound: means(each) for bound, each in found["bounded arrays"].items()}
        plot.arrays(path.with_name("performance-arrays.svg"), means(found["arrays"]), by_bound)
