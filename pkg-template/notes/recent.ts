/** About 1,000 notes of the usual length. */
const MOST_CHARACTERS = 4_000_000;
/** What an entry takes beside its text. */
const ENTRY_CHARACTERS = 100;

/** The notes that this process knows of. Those that have been unused the longest make room. */
export class RecentNotes {
	readonly #notes = new Map<string, string>();
	#characters = 0;

	get(key: string): string | undefined {
		const text = this.#notes.get(key);
		if (text !== undefined) this.set(key, text);
		return text;
	}

	set(key: string, text: string): void {
		this.#delete(key);
		this.#notes.set(key, text);
		this.#characters += text.length + ENTRY_CHARACTERS;
		for (const oldest of this.#notes.keys()) {
			if (this.#characters <= MOST_CHARACTERS) break;
			this.#delete(oldest);
		}
	}

	#delete(key: string): void {
		const text = this.#notes.get(key);
		if (text !== undefined) this.#characters -= text.length + ENTRY_CHARACTERS;
		this.#notes.delete(key);
	}
}
