// What a class instance shows of itself when it is sent: the result of its `toJSON`, or else its fields and getters.

export interface LangChainInstance {
	constructor: new (fields: unknown) => unknown;
	lc_kwargs: object;
	content: unknown;
	additional_kwargs?: unknown;
}

export const isObject = (value: unknown): value is Record<string, unknown> =>
	typeof value === "object" && value !== null;

export function isPlain(value: object): boolean {
	return Object.getPrototypeOf(value) === Object.prototype;
}

/** LangChain sends a message's own fields. Its `toJSON` is for storage, and its getters only derive. */
export function isLangChainInstance(value: unknown): value is LangChainInstance {
	return isObject(value) && "lc_kwargs" in value && !isPlain(value);
}

/** What `toJSON` gives, or else the value itself. */
export function serialised(value: object): unknown {
	const { toJSON } = value as { toJSON?: unknown };
	return typeof toJSON === "function" && !isLangChainInstance(value) ? toJSON.call(value) : value;
}

type Getters = ReadonlyMap<string, PropertyDescriptor>;

const NONE: Getters = new Map();
const gettersByPrototype = new WeakMap<object, Getters>();

/** The getters that a value has from its classes. None of them is run. */
export function gettersOf(value: object): Getters {
	return isLangChainInstance(value) ? NONE : gettersFrom(Object.getPrototypeOf(value));
}

function gettersFrom(prototype: object | null): Getters {
	if (prototype === null) return NONE;
	const known = gettersByPrototype.get(prototype);
	if (known) return known;
	const getters = new Map(gettersFrom(Object.getPrototypeOf(prototype)));
	for (const [key, field] of Object.entries(Object.getOwnPropertyDescriptors(prototype))) {
		if (field.get && key !== "__proto__") getters.set(key, field);
		else getters.delete(key);
	}
	gettersByPrototype.set(prototype, getters);
	return getters;
}
