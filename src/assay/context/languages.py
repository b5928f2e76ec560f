"""What Assay knows about each language: its grammar, and where definitions, calls and imports sit in it."""

import importlib
import posixpath
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import tree_sitter


@dataclass(frozen=True)
class Language:
    name: str
    family: str
    """Languages of one family can call each other."""
    grammar: str
    """`module:function`, imported on first use."""
    query: str
    """Captures a definition under its kind, a `call`, or an `import`; and `name`, `owner` and `receiver` within."""
    declaration: str
    """An expression for lines that may define NAME, valid in Python and in Perl. It only narrows a search."""

    def declaring(self, names: Iterable[str]) -> str:
        return self.declaration.replace("NAME", f"(?:{'|'.join(map(re.escape, names))})")


PYTHON = Language(
    "python",
    "python",
    "tree_sitter_python:language",
    """
    (function_definition name: (_) @name) @function
    (class_definition name: (_) @name) @class
    (module (expression_statement (assignment left: (identifier) @name) @variable))
    (class_definition body: (block (expression_statement (assignment left: (identifier) @name) @field)))
    (call function: [(identifier) @name (attribute object: (_) @receiver attribute: (_) @name)]) @call
    [(import_statement) (import_from_statement)] @import
    """,
    r"(?:def|class) NAME\b|^NAME *[:=]",
)

_SCRIPT = """
    (function_declaration name: (_) @name) @function
    (generator_function_declaration name: (_) @name) @function
    (method_definition name: (_) @name) @function
    (variable_declarator name: (identifier) @name value: [(arrow_function) (function_expression)]) @function
    (pair key: (property_identifier) @name value: [(arrow_function) (function_expression)]) @function
    (assignment_expression
      left: (member_expression property: (_) @name) right: [(arrow_function) (function_expression)]) @function
    (class_declaration name: (_) @name) @class
    (program (lexical_declaration (variable_declarator name: (identifier) @name) @variable))
    (program (variable_declaration (variable_declarator name: (identifier) @name) @variable))
    (export_statement (lexical_declaration (variable_declarator name: (identifier) @name) @variable))
    (call_expression
      function: [(identifier) @name (member_expression object: (_) @receiver property: (_) @name)]) @call
    (new_expression
      constructor: [(identifier) @name (member_expression object: (_) @receiver property: (_) @name)]) @call
    (import_statement) @import
    (variable_declarator value: (call_expression function: (identifier) @loader (#eq? @loader "require"))) @import
"""
_JSX = """
    (jsx_opening_element name: (identifier) @name (#match? @name "^[A-Z]")) @call
    (jsx_self_closing_element name: (identifier) @name (#match? @name "^[A-Z]")) @call
"""
JAVASCRIPT = Language(
    "javascript",
    "javascript",
    "tree_sitter_javascript:language",
    _SCRIPT + _JSX + "(field_definition property: (_) @name) @field",
    r"(?:function\*?|class|const|let|var|interface|type|enum) NAME\b|\.NAME = "
    r"|^[ \t]+(?:(?:async|static|public|private|protected|override|get) )*NAME(?:[<(].*[{(}]\s*$| = |: (?:async|f|\())",
)
TYPESCRIPT = replace(
    JAVASCRIPT,
    name="typescript",
    grammar="tree_sitter_typescript:language_typescript",
    query=_SCRIPT
    + """
    (abstract_class_declaration name: (_) @name) @class
    (interface_declaration name: (_) @name) @type
    (type_alias_declaration name: (_) @name) @type
    (enum_declaration name: (_) @name) @type
    (public_field_definition name: (_) @name) @field
    """,
)
TSX = replace(TYPESCRIPT, name="tsx", grammar="tree_sitter_typescript:language_tsx", query=TYPESCRIPT.query + _JSX)

GO = Language(
    "go",
    "go",
    "tree_sitter_go:language",
    """
    (function_declaration name: (_) @name) @function
    (method_declaration receiver: (parameter_list (parameter_declaration type: (_) @owner)) name: (_) @name) @function
    (type_spec name: (_) @name) @type
    (type_alias name: (_) @name) @type
    (source_file (const_declaration (const_spec name: (identifier) @name) @variable))
    (source_file (var_declaration (var_spec name: (identifier) @name) @variable))
    (source_file (var_declaration (var_spec_list (var_spec name: (identifier) @name) @variable)))
    (call_expression
      function: [(identifier) @name (selector_expression operand: (_) @receiver field: (_) @name)]) @call
    (composite_literal type: [(type_identifier) @name (qualified_type package: (_) @receiver name: (_) @name)]) @call
    (import_spec) @import
    """,
    r"^(?:func (?:\([^)\n]*\) )?|type |var |const )NAME\b|^\tNAME +(?:=|struct|interface)",
)

JAVA = Language(
    "java",
    "java",
    "tree_sitter_java:language",
    """
    (method_declaration name: (_) @name) @function
    (constructor_declaration name: (_) @name) @function
    (class_declaration name: (_) @name) @class
    (interface_declaration name: (_) @name) @class
    (enum_declaration name: (_) @name) @class
    (record_declaration name: (_) @name) @class
    (field_declaration declarator: (variable_declarator name: (_) @name)) @field
    (method_invocation !object name: (_) @name) @call
    (method_invocation object: (_) @receiver name: (_) @name) @call
    (object_creation_expression type: [(type_identifier) @name (generic_type (type_identifier) @name)]) @call
    (import_declaration) @import
    """,
    r"[\w>\]] (?<!return )(?<!new )NAME\(|(?:class|interface|enum|record) NAME\b|final \S+ NAME\b",
)

RUST = Language(
    "rust",
    "rust",
    "tree_sitter_rust:language",
    """
    (function_item name: (_) @name) @function
    (function_signature_item name: (_) @name) @function
    (macro_definition name: (_) @name) @function
    (struct_item name: (_) @name) @type
    (enum_item name: (_) @name) @type
    (type_item name: (_) @name) @type
    (trait_item name: (_) @name) @class
    (impl_item type: (_) @name) @impl
    (const_item name: (_) @name) @variable
    (static_item name: (_) @name) @variable
    (call_expression function: [
      (identifier) @name
      (field_expression value: (_) @receiver field: (_) @name)
      (scoped_identifier path: (_) @receiver name: (_) @name)
      (generic_function function: (identifier) @name)]) @call
    (macro_invocation macro: (identifier) @name) @call
    (struct_expression name: (type_identifier) @name) @call
    (use_declaration) @import
    """,
    r"(?:fn|struct|enum|trait|type|const|static|macro_rules!) NAME\b",
)

_BY_SUFFIX = {
    **dict.fromkeys((".py", ".pyi"), PYTHON),
    **dict.fromkeys((".js", ".jsx", ".mjs", ".cjs"), JAVASCRIPT),
    **dict.fromkeys((".ts", ".mts", ".cts"), TYPESCRIPT),
    ".tsx": TSX,
    ".go": GO,
    ".java": JAVA,
    ".rs": RUST,
}


def language_of(path: str) -> Language | None:
    return _BY_SUFFIX.get(posixpath.splitext(path)[1].lower())


def family_of(path: str) -> str | None:
    language = language_of(path)
    return language.family if language else None


@cache
def load_grammar(language: Language) -> "tree_sitter.Language":
    import tree_sitter

    module, _, function = language.grammar.partition(":")
    return tree_sitter.Language(getattr(importlib.import_module(module), function)())


@cache
def load_query(language: Language) -> "tree_sitter.Query":
    import tree_sitter

    return tree_sitter.Query(load_grammar(language), language.query)
