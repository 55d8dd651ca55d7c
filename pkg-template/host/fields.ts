/** An object whose fields are not known beforehand. */
export type Fields = Record<string, unknown>;

/** A host's loosely typed settings, or none. */
export function fieldsOf(value: unknown): Fields {
	return typeof value === "object" && value !== null ? (value as Fields) : {};
}

export const isRecord = (value: unknown): value is Fields => fieldsOf(value) === value && !Array.isArray(value);

export const causeOf = (error: unknown): string => String(fieldsOf(error).message ?? error);
