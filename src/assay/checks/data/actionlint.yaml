# This file sets nothing. Naming it stops actionlint from looking for a repository's own settings.
