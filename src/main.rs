//! The `eqopt` command.

use std::alloc::{GlobalAlloc, Layout, System};

use mimalloc::MiMalloc;

/// Small blocks come from mimalloc, which is quick. The others come from the system, which packs them more tightly,
/// and can grow a huge one without copying it.
struct BySize;

const LARGE_FROM: usize = 1 << 10;

// SAFETY: a block's size always tells which of the two allocators it belongs to.
unsafe impl GlobalAlloc for BySize {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        unsafe { if layout.size() < LARGE_FROM { MiMalloc.alloc(layout) } else { System.alloc(layout) } }
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        unsafe { if layout.size() < LARGE_FROM { MiMalloc.alloc_zeroed(layout) } else { System.alloc_zeroed(layout) } }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe {
            if layout.size() < LARGE_FROM { MiMalloc.dealloc(block, layout) } else { System.dealloc(block, layout) }
        }
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        unsafe {
            match (layout.size() < LARGE_FROM, size < LARGE_FROM) {
                (true, true) => MiMalloc.realloc(block, layout, size),
                (false, false) => System.realloc(block, layout, size),
                _ => {
                    let moved = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
                    if !moved.is_null() {
                        moved.copy_from_nonoverlapping(block, layout.size().min(size));
                        self.dealloc(block, layout);
                    }
                    moved
                }
            }
        }
    }
}

// Linking the unwinder in spares every run the loading of a shared library.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[link(name = "gcc_eh", kind = "static", modifiers = "-bundle,+whole-archive")]
unsafe extern "C" {}

#[global_allocator]
static ALLOCATOR: BySize = BySize;

fn main() {
    // SAFETY: the process has no other thread yet, and `cli::main` flushes all that it writes.
    unsafe {
        // Left to itself, glibc raises this threshold as it goes, and then holds on to freed blocks.
        #[cfg(all(target_os = "linux", target_env = "gnu"))]
        libc::mallopt(libc::M_MMAP_THRESHOLD, 1 << 19);
        let status = eqopt::cli::main();
        // An ordinary exit has mimalloc go through all its pages first.
        libc::_exit((0..=u8::MAX).find(|&code| status == code.into()).unwrap_or(1).into())
    }
}
