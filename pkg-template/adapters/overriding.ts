/**
 * A stand-in for a host's object that has these methods in place of its own. It keeps the object's class, since hosts
 * ask for that, and its other methods run on the object itself, which alone has their private fields.
 */
export function overriding<T extends object>(target: T, methods: Partial<T>): T {
	return new Proxy(target, {
		get(_, key) {
			if (Object.hasOwn(methods, key)) return methods[key as keyof T];
			const value: unknown = Reflect.get(target, key);
			return typeof value === "function" && key !== "constructor" ? value.bind(target) : value;
		},
	});
}
