"""The tables of reviews and answers. Migrations create them."""

from sqlalchemy import Column, Integer, MetaData, String, Table, Text

metadata = MetaData()

reviews = Table(
    "reviews",
    metadata,
    Column("id", String, primary_key=True),
    Column("subject", String, nullable=False, index=True),
    Column("attempt", Integer, nullable=False),
    Column("pull", String, index=True),
    Column("created_at", String, nullable=False, index=True),
    Column("document", Text, nullable=False),
)

answers = Table(
    "answers",
    metadata,
    Column("task_id", String, primary_key=True),
    Column("role", String, nullable=False),
    Column("name", String, nullable=False),
    Column("model", String, nullable=False),
    Column("created_at", String, nullable=False),
    Column("answer", Text, nullable=False),
    Column("usage", Text, nullable=False),
)
