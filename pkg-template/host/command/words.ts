// How figures and names are written for the user.

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

export const amount = (tokens: number): string => compact.format(tokens).replace("K", "k");

export const percent = (part: number, whole: number): number => Math.round((100 * part) / Math.max(whole, 1));

export const counted = (count: number, one: string, many = `${one}s`): string => `${count} ${count === 1 ? one : many}`;

export const money = (dollars: number): string => (dollars < 0.005 ? "under $0.01" : `about $${dollars.toFixed(2)}`);

/** Names and error texts come from tools, models and settings files: none of them may steer the terminal. */
export const printable = (text: string): string => text.replace(/[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, " ");

/** On one line of at most `length` characters, the last of which is an ellipsis if any were cut. */
export function shortName(text: string, length: number): string {
	const characters = [...printable(text).replace(/\s+/g, " ").trim()];
	return characters.length > length ? `${characters.slice(0, length - 1).join("")}…` : characters.join("");
}
