; What only JavaScript's grammar has.
(field_definition property: (_) @name) @field
