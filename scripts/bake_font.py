"""Bakes the glyphs that diagrams use from the Inter typeface into core/scene/font.

Usage: python scripts/bake_font.py FOLDER, where FOLDER holds Inter-Regular.otf and Inter-SemiBold.otf.
It needs fontTools. core/scene/src/drawing/text.rs and core/scene/src/export/glyphs.rs read the two files.
"""

import struct
import sys
from pathlib import Path

from fontTools.pens.basePen import BasePen
from fontTools.ttLib import TTFont

FOLDER = Path(__file__).resolve().parent.parent / "core" / "scene" / "font"
CHARACTERS = "".join(map(chr, range(32, 127))) + (FOLDER / "symbols.txt").read_text(encoding="utf-8").strip()
ADVANCES_PER_EM = 200
OUTLINE_UNITS_PER_EM = 1000

Point = tuple[float, float]


class Recorder(BasePen):
    """Writes an outline as verbs (M, L, C, Z), each followed by its points as little-endian 16-bit pairs."""

    def __init__(self, font: TTFont) -> None:
        super().__init__(font.getGlyphSet())
        self.scale: float = OUTLINE_UNITS_PER_EM / font["head"].unitsPerEm
        self.data = b""

    def record(self, verb: bytes, *points: Point) -> None:
        self.data += verb + b"".join(struct.pack("<h", round(it * self.scale)) for point in points for it in point)

    def _moveTo(self, point: Point) -> None:
        self.record(b"M", point)

    def _lineTo(self, point: Point) -> None:
        self.record(b"L", point)

    def _curveToOne(self, first: Point, second: Point, end: Point) -> None:
        self.record(b"C", first, second, end)

    def _closePath(self) -> None:
        self.record(b"Z")


def bake(source: Path) -> None:
    """Writes one advance byte and one length-prefixed outline for each character, regular and then semibold."""
    advances, outlines = bytearray(), bytearray()
    for name in ("Inter-Regular.otf", "Inter-SemiBold.otf"):
        font = TTFont(source / name)
        glyphs, names = font.getGlyphSet(), font.getBestCmap()
        for character in CHARACTERS:
            glyph, pen = glyphs[names[ord(character)]], Recorder(font)
            glyph.draw(pen)
            advances.append(round(glyph.width * ADVANCES_PER_EM / font["head"].unitsPerEm))
            outlines += struct.pack("<H", len(pen.data)) + pen.data
    (FOLDER / "advances.bin").write_bytes(advances)
    (FOLDER / "outlines.bin").write_bytes(outlines)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    bake(Path(sys.argv[1]))
