"""Extraction of the spoken text from SubRip and WebVTT subtitles."""

import re
from pathlib import Path
lazy import html

lazy from gpmeasures.corpus.options import ReaderOptions
lazy from gpmeasures.io.text import read_text

_TIMING = r"[ \t]*[\d:]+(?:[.,]\d+)?[ \t]*-->.*\n"
#: The text of a cue ends at an empty line, or at the next cue if that line is missing.
_CUE = re.compile(rf"(?m)^{_TIMING}(?:[ \t]+\n)?((?:(?!(?:\d+[ \t]*\n)?{_TIMING}).*\S.*\n)*)")
#: Ruby text, tags, timestamps and the override codes of SubStation Alpha.
_MARKUP = re.compile(r"<rt>.*?(?:</rt>|(?=</ruby>))|</?[A-Za-z\d][^<>\n]*>|\{\\[^{}]*\}")
#: A sound description, or the dash or voice tag with which a speaker starts.
_INTERRUPTION = re.compile(r"(?m)\[[^\[\]]*\]|^[ \t]*(?:[-–—]|>>)")


def extract_subtitle_paragraphs(path: Path, options: ReaderOptions) -> list[str]:
    """Return the text of the cues. A cue that starts in lowercase continues the previous one."""
    parts = []
    previous_lines: list[str] = []
    text = read_text(path, options.encoding)
    # Automatic captions have a timestamp on each word, and repeat a line while it scrolls up.
    is_scrolling = "><c>" in text
    for cue in _CUE.findall(text):
        cue = html.unescape(_MARKUP.sub("", re.sub(r"<v[ .]", r"-\g<0>", cue)))
        lines = cue.strip().split("\n")
        new_lines = [line for line in lines if not (is_scrolling and line in previous_lines)]
        previous_lines = lines
        if cue := _INTERRUPTION.sub("\0", "\n".join(new_lines)):
            parts += ["\n" if cue[0].islower() else "\0", cue]
    return "".join(parts).split("\0")
