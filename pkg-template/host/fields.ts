export type Fields = Record<string, unknown>;

/** A host's loosely typed settings, or none. */
export function fieldsOf(value: unknown): Fields {
	return typeof value === "object" && value !== null ? (value as Fields) : {};
}
