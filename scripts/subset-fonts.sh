#!/bin/sh
# Remakes static/fonts from Debian's fonts-inter and fonts-jetbrains-mono. Needs `pip install fonttools brotli`.
set -eu
cd "$(dirname "$0")/../static/fonts"

# ASCII, and the punctuation, arrows and mathematics that the page writes. Anything else comes from a system font.
CHARACTERS=20-7E,A0,B0-B3,B7,BD,D7,F7,3A3,2013,2014,2018,2019,201C,201D,2022,2026,2039,203A,2190-2193,2212,221E,2248,2260,2264,2265,2308-230B,2713

subset() {
  pyftsubset "/usr/share/fonts/$1" --output-file="$2.woff2" --flavor=woff2 --unicodes="$CHARACTERS" \
    --layout-features=kern,tnum --no-hinting --desubroutinize
}

subset opentype/inter/Inter-Regular.otf inter-400
subset opentype/inter/Inter-Medium.otf inter-500
subset opentype/inter/Inter-SemiBold.otf inter-600
subset truetype/jetbrains-mono/JetBrainsMono-Regular.ttf jetbrains-mono-400
