"""Merged pull requests, and what had become of their findings by then."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_table(
        "merges",
        sa.Column("pull", sa.String, primary_key=True),
        sa.Column("repository", sa.String, nullable=False, index=True),
        sa.Column("number", sa.Integer, nullable=False),
        sa.Column("merged_at", sa.Double, nullable=False, index=True),
    )
    op.create_table(
        "outcomes",
        sa.Column("pull", sa.String, sa.ForeignKey("merges.pull"), primary_key=True),
        sa.Column("finding", sa.String, primary_key=True),
        sa.Column("severity", sa.String),
        sa.Column("inline", sa.Boolean, nullable=False),
        sa.Column("posted_at", sa.Double, nullable=False),
        sa.Column("outcome", sa.String, nullable=False),
    )
