/** The work's result, or a rejection that says what took too long. The work itself is not stopped. */
export async function within<T>(ms: number, what: string, work: () => T | PromiseLike<T>): Promise<T> {
	let timer: ReturnType<typeof setTimeout> | undefined;
	const late = new Promise<never>((_, reject) => {
		timer = setTimeout(() => reject(new Error(`${what} took more than ${ms} ms`)), ms);
	});
	try {
		return await Promise.race([work(), late]);
	} finally {
		clearTimeout(timer);
	}
}

/** Aborts after so long. Unlike `within`, it does not keep a process alive that has nothing else to do. */
export function abortAfter(ms: number, controller: AbortController, reason: string): () => void {
	const timer = setTimeout(() => controller.abort(new Error(reason)), ms);
	(timer as { unref?(): void }).unref?.();
	return () => clearTimeout(timer);
}

export function whenAborted(signal: AbortSignal): Promise<never> {
	return new Promise((_, reject) => {
		if (signal.aborted) reject(signal.reason);
		signal.addEventListener("abort", () => reject(signal.reason));
	});
}

export const sleep = (ms: number): Promise<void> => new Promise((resolve) => setTimeout(resolve, ms));
