//! The standard allocator, made to grow the memory by a share of its size and to count what is in use.
//!
//! Left alone it asks for 64 kB at a time, and on a large memory V8 runs a full collection at nearly every request.

use std::alloc::{GlobalAlloc, Layout, System};
use std::arch::wasm32::memory_size;
use std::hint::black_box;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

const PAGE_BYTES: usize = 65_536;
const LEAST_GROWTH_BYTES: usize = 1 << 18;
/// About what the allocator adds to a block, in its header and by rounding.
const BLOCK_OVERHEAD_BYTES: usize = 8;

static BYTES_IN_USE: AtomicUsize = AtomicUsize::new(0);
static BOUND_BYTES: AtomicUsize = AtomicUsize::new(0);

/// Growing ahead never takes the memory past this size. Only real need does.
pub fn set_bound(bytes: usize) {
    BOUND_BYTES.store(bytes, Relaxed);
}

/// The bytes that are allocated now. Unlike the size of the memory, this falls when a history is freed.
pub fn bytes_in_use() -> usize {
    BYTES_IN_USE.load(Relaxed)
}

/// Counts a block that has grown by `bytes`. A negative number has wrapped around, as the sum does.
fn counted(block: *mut u8, bytes: usize) -> *mut u8 {
    if !block.is_null() {
        BYTES_IN_USE.fetch_add(bytes, Relaxed);
    }
    block
}

struct GrowingAhead;

#[global_allocator]
static ALLOCATOR: GrowingAhead = GrowingAhead;

/// Never zero.
#[cold]
fn spare_bytes() -> usize {
    let pages = memory_size(0);
    let wanted = (pages / 16 * PAGE_BYTES).max(LEAST_GROWTH_BYTES);
    // The allocator rounds a request up, by as much as a page.
    let pages_left = (BOUND_BYTES.load(Relaxed) / PAGE_BYTES).checked_sub(pages);
    pages_left.map_or(wanted, |left| wanted.min(left.saturating_sub(2) * PAGE_BYTES).max(1))
}

/// If `allocate` had to grow the memory, grows it further: a large block, freed at once, stays with the allocator.
fn growing_ahead(allocate: impl FnOnce() -> *mut u8) -> *mut u8 {
    let pages = memory_size(0);
    let block = allocate();
    if memory_size(0) != pages
        && let Ok(spare) = Layout::from_size_align(spare_bytes(), 1)
    {
        // SAFETY: the size is not zero, and the block is freed with the layout that it was made with.
        unsafe {
            let reserved = black_box(System.alloc(spare));
            if !reserved.is_null() {
                System.dealloc(reserved, spare);
            }
        }
    }
    block
}

// SAFETY: every call goes to `System` with the caller's own arguments.
unsafe impl GlobalAlloc for GrowingAhead {
    #[inline(never)]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        counted(growing_ahead(|| unsafe { System.alloc(layout) }), layout.size() + BLOCK_OVERHEAD_BYTES)
    }

    #[inline(never)]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        counted(growing_ahead(|| unsafe { System.alloc_zeroed(layout) }), layout.size() + BLOCK_OVERHEAD_BYTES)
    }

    #[inline(never)]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        counted(growing_ahead(|| unsafe { System.realloc(block, layout, size) }), size.wrapping_sub(layout.size()))
    }

    #[inline(never)]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        BYTES_IN_USE.fetch_sub(layout.size() + BLOCK_OVERHEAD_BYTES, Relaxed);
        unsafe { System.dealloc(block, layout) }
    }
}
