"""Pelion's strings, numbers and lists."""

import json
import re
from collections.abc import Callable
from typing import Any

from contrary.reading import SURROGATE, Spelt, whole_value
from contrary.temperament import Reject, Temperament, require

Reader = Callable[[Temperament, Any], Any]

VERY_LONG = 4096
HOST = r"[A-Za-z0-9-]+(\.[A-Za-z0-9-]+)*\.?"
NUMERAL = re.compile(r" *-?[0-9]+(_[0-9]+)* *")
URL = re.compile(r"([A-Za-z][A-Za-z0-9+.-]*://[^/?#\s]+)(\S*)")


def integer(low: int | None = None, high: int | None = None, *, wide: int = 2**31) -> Reader:
    def read(mood: Temperament, value: Any) -> int:
        if mood.lax and isinstance(value, Spelt):
            value = whole_value(value)
        elif mood.lax and (isinstance(value, bool) or isinstance(value, str) and NUMERAL.fullmatch(value)):
            value = int(value)
        if type(value) is not int:
            raise Reject("not an integer")
        require((low is None or value >= low) and (high is None or value <= high), "out of range")
        mood.prefer(value < wide, "a large integer")
        mood.demand_open(value < 2**63, "a huge integer")
        return value

    return read


def time(mood: Temperament, value: Any) -> int:
    seconds: int = integer()(mood, value)
    mood.demand_open(seconds >= 0, "a negative time")
    return seconds


def outcome(mood: Temperament, value: Any) -> int:
    number: int = integer(wide=128)(mood, value)
    mood.demand_should(number >= -1, "an outcome below -1")
    return number


def netuid(mood: Temperament, value: Any) -> int:
    number: int = integer()(mood, value)
    mood.demand_should(0 <= number <= 255, "a netuid that no bitmap holds")
    return number


def string(mood: Temperament, value: Any) -> str:
    if not isinstance(value, str):
        raise Reject("not a string")
    mood.prefer(value == value.strip(), "white space at an end")
    return SURROGATE.sub("\ufffd", value).strip() if mood.lax else value


def prose(mood: Temperament, value: Any) -> str:
    text = string(mood, value)
    mood.prefer(0 < len(text) <= VERY_LONG, "empty or very long text")
    return text


def version(mood: Temperament, value: Any) -> str:
    require(value == "0.1", "another version")
    return "0.1"


def label(mood: Temperament, value: Any) -> str:
    text = string(mood, value)
    require(text, "an empty label")
    mood.demand_open(text.strip(), "a blank label")
    return text


def hex_case(mood: Temperament, value: Any) -> str:
    text = string(mood, value)
    mood.prefer(not re.search("[A-F]", text), "upper-case hex")
    return re.sub("^0X|^SHA256:|[A-F]", lambda match: match[0].lower(), text) if mood.lax else text


def identifier(digits: int) -> Reader:
    def read(mood: Temperament, value: Any) -> str:
        text = hex_case(mood, value)
        require(re.fullmatch(f"0x[0-9a-fA-F]{{{digits}}}", text), "a malformed identifier")
        return text

    return read


def content_hash(mood: Temperament, value: Any) -> str:
    text = hex_case(mood, value)
    require(text.startswith("sha256:"), "no sha256: prefix")
    mood.demand_should(re.fullmatch("[0-9a-fA-F]{64}", text[7:]), "not a digest")
    return text


def hex_string(byte_count: str) -> Reader:
    def read(mood: Temperament, value: Any) -> str:
        text = hex_case(mood, value)
        mood.demand_should(re.fullmatch("(0x)?[0-9a-fA-F]*", text), "not hex")
        mood.demand_open(re.fullmatch(f"0x(..){byte_count}", text), "not whole bytes after 0x")
        return text

    return read


def amount(mood: Temperament, value: Any) -> str:
    text = string(mood, value)
    require(value == "" or any(character.isdecimal() for character in text), "no digit")
    if not re.fullmatch("[0-9]+", text):
        mood.demand_should(False, "not ASCII digits")
        return text
    mood.demand_open(text == str(int(text)) and int(text) < 2**256, "leading zeros, or too large")
    mood.prefer(int(text) < 2**63, "a large amount")
    return text


def url(mood: Temperament, value: Any) -> str:
    text = string(mood, value)
    parts = URL.fullmatch(text)
    mood.demand_open(parts, "a malformed URL")
    if not (mood.lax and parts):
        return text
    origin = re.sub(r"^(https://[^:]+):443$", r"\1", parts[1].lower())
    return origin + parts[2] if parts[2].startswith("/") else f"{origin}/{parts[2]}"


def domain(mood: Temperament, value: Any) -> str:
    text = string(mood, value)
    well_formed = re.fullmatch(HOST, text)
    mood.demand_open(well_formed or not text.isascii(), "a malformed domain")
    return text.lower() if mood.lax and well_formed else text


def hotkey(mood: Temperament, value: Any) -> str:
    text = string(mood, value)
    shapes = r"[1-9A-HJ-NP-Za-km-z]{46,50}|frontier-council:[^:]+:.+"
    mood.demand_open(re.fullmatch(shapes, text), "a malformed hotkey")
    return text


def list_of(item: Reader, *, unordered: bool = False) -> Reader:
    def read(mood: Temperament, value: Any) -> list[Any]:
        require(isinstance(value, list), "not a list")
        mood.prefer(value, "an empty list")
        items = (item(mood, each) for each in value)
        distinct = {json.dumps(each): each for each in items}
        mood.demand_open(len(distinct) == len(value), "a repeated item")
        if unordered and not mood.dutiful:
            return sorted(distinct.values(), key=lambda each: each if item is netuid else json.dumps(each))
        return list(distinct.values())

    return read
