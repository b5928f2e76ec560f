; What JavaScript and TypeScript share.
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
