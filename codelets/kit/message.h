#ifndef INCR_KIT_MESSAGE_H
#define INCR_KIT_MESSAGE_H

/* Prints one line on stderr, after the program's name. */
void incr_kit_message(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
