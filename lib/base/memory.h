#pragma once

#include <malloc.h>

namespace podstall {

// A large text takes fresh pages, and not the small blocks that malloc keeps. So before one is made, those go
// back to the system.
inline void ReturnFreedMemory() { malloc_trim(0); }

}  // namespace podstall
