/** About 1,000 notes of the usual length. */
const MOST_CHARACTERS = 4_000_000;
/** What an entry takes beside its text. */
const ENTRY_CHARACTERS = 100;

const sizeOf = (value: unknown): number => ENTRY_CHARACTERS + (typeof value === "string" ? value.length : 0);

/** A map of bounded size. The entries that have been unused the longest make room. */
export class Recent<T> {
	readonly #entries = new Map<string, T>();
	#characters = 0;

	get(key: string): T | undefined {
		const value = this.#entries.get(key);
		if (value !== undefined) this.set(key, value);
		return value;
	}

	set(key: string, value: T): void {
		this.delete(key);
		this.#entries.set(key, value);
		this.#characters += sizeOf(value);
		for (const oldest of this.#entries.keys()) {
			if (this.#characters <= MOST_CHARACTERS) break;
			this.delete(oldest);
		}
	}

	delete(key: string): void {
		const value = this.#entries.get(key);
		if (this.#entries.delete(key)) this.#characters -= sizeOf(value);
	}
}
