"""The service's pull requests, hints, workers and spending."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "pull_states",
        sa.Column("repository", sa.String, primary_key=True),
        sa.Column("number", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("status", sa.String, nullable=False, index=True),
        sa.Column("active", sa.Boolean, nullable=False, index=True),
        sa.Column("updated_at", sa.Double, nullable=False),
        sa.Column("document", sa.Text, nullable=False),
    )
    op.create_table(
        "hints",
        sa.Column("id", sa.String, primary_key=True),
        sa.Column("repository", sa.String, nullable=False),
        sa.Column("number", sa.Integer, nullable=False),
        sa.Column("commenter", sa.String),
        sa.Column("received_at", sa.Double, nullable=False),
        sa.Column("handled", sa.Boolean, nullable=False, index=True),
    )
    op.create_table(
        "workers",
        sa.Column("id", sa.String, primary_key=True),
        sa.Column("started_at", sa.Double, nullable=False),
        sa.Column("expires_at", sa.Double, nullable=False),
        sa.Column("settings", sa.Text, nullable=False),
    )
    op.create_table(
        "spending",
        sa.Column("id", sa.String, primary_key=True),
        sa.Column("repository", sa.String, nullable=False),
        sa.Column("at", sa.Double, nullable=False, index=True),
        sa.Column("cost_usd", sa.Double, nullable=False),
        sa.Column("tokens", sa.BigInteger, nullable=False),
        sa.Column("seconds", sa.Double, nullable=False),
    )
