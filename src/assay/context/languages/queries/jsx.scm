; A component in JSX counts as a call.
(jsx_opening_element name: (identifier) @name (#match? @name "^[A-Z]")) @call
(jsx_self_closing_element name: (identifier) @name (#match? @name "^[A-Z]")) @call
