"""Users' XML, of any kind, with nothing loaded from outside it and no room for it to swell."""

import re
from contextlib import suppress
from xml.etree.ElementTree import Element, ParseError, fromstring
from xml.parsers import expat

from penbot.errors import BadInput

MOST_EXPANDED_CHARACTERS = 64_000_000
MOST_ELEMENTS = 2_000_000
_OTHER_ENTITY = re.compile(r"&(?!#|(?:amp|lt|gt|quot|apos);)")


class _RootReached(Exception):
    """Declarations come before the root, so there is no more to vet."""


def parse_xml(content: bytes, name: str, kind: str, *, plain_entities: bool = False) -> Element:
    """`plain_entities` allows those that stand for a piece of text, as Illustrator's do."""
    if content.count(b"<") - content.count(b"</") > MOST_ELEMENTS:
        raise BadInput(f"{name} is over the limit of {MOST_ELEMENTS:,} XML elements. Split it up.")
    try:
        _vet_declarations(content, name, plain_entities)
        return fromstring(content)
    except (ParseError, expat.ExpatError, LookupError, ValueError) as error:
        raise BadInput(f"{name} is not well-formed XML ({error}). Export it again as {kind}.") from error


def _vet_declarations(content: bytes, name: str, plain_entities: bool) -> None:
    entity_sizes, default_sizes = [0], [0]

    def entity(_name: str, is_parameter: bool, value: str | None, *_: object) -> None:
        if not plain_entities:
            raise BadInput(f"{name} declares XML entities, which are never expanded. Save it without them.")
        if value is None:
            raise BadInput(f"{name} declares external XML entities, which are never loaded. Save it without them.")
        if is_parameter or "<" in value or _OTHER_ENTITY.search(value):
            raise BadInput(f"{name} nests markup or XML entities in its entities. Save it without them.")
        entity_sizes.append(len(value))

    def root(*_: object) -> None:
        raise _RootReached

    parser = expat.ParserCreate()
    parser.EntityDeclHandler = entity
    parser.AttlistDeclHandler = lambda _tag, _name, _type, default, _required: default_sizes.append(len(default or ""))
    parser.StartElementHandler = root
    with suppress(_RootReached):
        parser.Parse(content, True)
    if max(entity_sizes) * content.count(b"&") + sum(default_sizes) * content.count(b"<") > MOST_EXPANDED_CHARACTERS:
        raise BadInput(f"{name} declares XML entities or defaults that expand too far. Save it without them.")
