"""Times as people read them."""

from datetime import UTC, datetime

_UNITS = (("d", 86_400), ("h", 3600), ("m", 60), ("s", 1))


def utc_now() -> datetime:
    return datetime.now(UTC)


def duration(seconds: float) -> str:
    """In its largest unit, such as `2h`."""
    unit, size = next(((unit, size) for unit, size in _UNITS if seconds >= size), _UNITS[-1])
    return f"{int(seconds // size)}{unit}"


def relative(moment: datetime, now: datetime) -> str:
    seconds = (now - moment).total_seconds()
    return f"{duration(seconds)} ago" if seconds >= 0 else f"in {duration(-seconds)}"


def dated(moment: datetime, now: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC ({relative(moment, now)})"
