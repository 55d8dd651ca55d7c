// What the reader has done with the rows, so that no redraw undoes it. A row's id says what it shows, not where it is.

/** By a row's id, whether it is open. A row that is in here is never hidden in a folded list. */
type KnownRows = Map<string, boolean>;

const bySession = new Map<number, KnownRows>();
let current: KnownRows = new Map();

/** Ids are unique only within a session. */
export function useRowsOf(session: number): void {
	current = bySession.get(session) ?? new Map();
	bySession.set(session, current);
}

export function knownRows(): KnownRows {
	return current;
}
