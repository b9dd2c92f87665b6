#include "codelets/kit/spec.h"

#include "codelets/kit/message.h"

#include <string.h>

bool incr_spec_read(const char *function, void *ours, size_t our_bytes, const void *theirs,
                    size_t their_bytes)
{
    if (!theirs) {
        incr_kit_message("%s: `spec` is NULL", function);
        return false;
    }
    for (size_t i = our_bytes; i < their_bytes; i++) {
        if (((const unsigned char *)theirs)[i] != 0) {
            incr_kit_message("%s: `spec` sets a field that this library is too old to know",
                             function);
            return false;
        }
    }
    memset(ours, 0, our_bytes);
    memcpy(ours, theirs, their_bytes < our_bytes ? their_bytes : our_bytes);
    return true;
}
