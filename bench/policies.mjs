// The options with which a caller sets its own policy. Each is made anew for every call, as options usually are.

const lastLine = ({ text }) => text.trimEnd().split("\n").at(-1).slice(0, 100);
const NOTES = "The parser is done. The printer still drops comments.\n".repeat(40);

export const POLICIES = {
	keep: () => ({ tools: { bash: { keep: "briefly" }, edit: { keep: "always" } } }),
	outcome: () => ({ tools: { bash: { outcome: lastLine } } }),
	"outcome, as a new function each time": () => ({ tools: { bash: { outcome: (result) => lastLine(result) } } }),
	foldBefore: () => ({ foldBefore: (message) => message.role === "user" }),
	sections: () => ({ sections: { notes: NOTES } }),
};
