"""Draws the README's chart: a bar for each query's speed as a multiple of Flink's."""

from html import escape

from auction_tables import Pairs, mean_speedup

WIDTH, TOP, ROW, BARS_LEFT, BARS_WIDTH = 820, 64, 22, 420, 340
INK, MUTED, BAR = "#1f2933", "#616e7c", "#2f6fb3"


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{escape(words)}</text>'


def chart(pairs: Pairs, caption: str) -> str:
    scale = BARS_WIDTH / max(pair.speedup for pair in pairs.values())
    bottom = TOP + ROW * len(pairs)
    title = f"Millrace is {mean_speedup(pairs):.1f} times as fast as Flink (geometric mean)"
    shapes = [
        f"<title>{title}</title>",
        '<rect width="100%" height="100%" rx="8" fill="white"/>',
        text(16, 28, title, 'font-size="17" font-weight="bold"'),
        text(16, 48, caption, f'fill="{MUTED}"'),
    ]
    for row, (query, pair) in enumerate(pairs.items()):
        y, length = TOP + ROW * row, pair.speedup * scale
        shapes += [
            text(16, y + 15, query.name, f'fill="{MUTED}"'),
            text(52, y + 15, query.summary),
            f'<rect x="{BARS_LEFT}" y="{y + 3}" width="{length:.0f}" height="{ROW - 6}" fill="{BAR}"/>',
            text(BARS_LEFT + length + 6, y + 15, f"{pair.speedup:.1f}×"),
        ]
    flink = BARS_LEFT + scale
    shapes += [
        f'<path d="M{flink:.0f} {TOP}V{bottom + 4}" stroke="{INK}" stroke-dasharray="3"/>',
        text(flink, bottom + 18, "Flink = 1", f'text-anchor="middle" fill="{MUTED}"'),
    ]
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{bottom + 32}" role="img" '
        f'font-family="Helvetica, Arial, sans-serif" font-size="13" fill="{INK}">\n'
        + "".join(f"  {shape}\n" for shape in shapes)
        + "</svg>\n"
    )
