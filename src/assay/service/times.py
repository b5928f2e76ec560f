"""Times as people read them."""

from datetime import UTC, datetime

_UNITS = (("d", 86_400), ("h", 3600), ("m", 60), ("s", 1))


def utc_now() -> datetime:
    return datetime.now(UTC)


def relative(moment: datetime, now: datetime) -> str:
    """Describe a moment in its largest unit, such as `2h ago` or `in 5m`."""
    seconds = abs((now - moment).total_seconds())
    unit, size = next(((unit, size) for unit, size in _UNITS if seconds >= size), _UNITS[-1])
    amount = f"{int(seconds // size)}{unit}"
    return f"{amount} ago" if moment <= now else f"in {amount}"


def dated(moment: datetime, now: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC ({relative(moment, now)})"
