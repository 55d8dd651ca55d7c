// Gives the model's commands the user's own values of the variables that we change for Codex.

import { fieldsOf } from "../host/fields.ts";
import type { Overrides } from "./arguments.ts";
import type { Settings } from "./settings.ts";

const POLICY = "shell_environment_policy";

export function restoringForCommands(settings: Settings, names: string[], own: NodeJS.ProcessEnv): Overrides {
	const { set, inherit = "all", exclude, include_only: includeOnly, filters } = fieldsOf(settings.config[POLICY]);
	const filtered = Object.entries(fieldsOf(filters)).flatMap(([name, action]) => (action === "exclude" ? name : []));
	const excluded: string[] = [...filtered, ...(Array.isArray(exclude) ? exclude : [])];
	const isInherited = (name: string) => inherit === "all" && !excluded.some((pattern) => matches(pattern, name));
	// Only a filter can unset a variable. But with one, Codex may drop the user's lists, which hide their keys.
	const canFilter =
		!exclude && !includeOnly && !Object.values(fieldsOf(filters)).includes("include") && !settings.mayListVariables;

	function restoring(name: string): [string, string] {
		const value = isInherited(name) ? own[name] : undefined;
		if (value === undefined && canFilter) return [`${POLICY}.filters.${name}`, "exclude"];
		return [`${POLICY}.set.${name}`, value ?? ""];
	}
	// A filter for NO_PROXY takes no_proxy too.
	const namesakes = Object.keys(own).filter((name) => names.includes(name.toUpperCase()) && isInherited(name));
	return Object.fromEntries([...names, ...namesakes].filter((name) => !(name in fieldsOf(set))).map(restoring));
}

/** Codex's patterns have `*` and `?`, and ignore case. */
function matches(pattern: string, name: string): boolean {
	const source = pattern.replace(/\W/g, (sign) => ({ "*": ".*", "?": "." })[sign] ?? `\\${sign}`);
	return new RegExp(`^${source}$`, "i").test(name);
}
