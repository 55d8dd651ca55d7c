/** The notes that opencode is writing for us. Each is known by what its hooks show of it, such as a session's id. */
export class Orders<Order> {
	readonly #open = new Map<string, { order: Order; clear(): Promise<unknown> }>();
	#isEnding = false;

	get(id: string | undefined): Order | undefined {
		return this.#open.get(id ?? "")?.order;
	}

	/** `clear` removes what the order has left in opencode. */
	async place<T>(id: string, order: Order, ask: () => Promise<T>, clear: () => Promise<unknown>): Promise<T> {
		this.#open.set(id, { order, clear });
		try {
			return await ask();
		} catch (error) {
			// A note that is cut off by quitting has not failed. Left unanswered, it is asked for again after a resume.
			if (this.#isEnding) return new Promise<never>(() => {});
			throw error;
		} finally {
			await clear().catch(() => {});
			this.#open.delete(id);
		}
	}

	/** Leaves no child session behind when opencode ends. */
	async end(): Promise<void> {
		this.#isEnding = true;
		await Promise.allSettled([...this.#open.values()].map(({ clear }) => clear()));
	}
}
