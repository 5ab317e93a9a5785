/* What the model says: traces, complaints, the command log and leak reports. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "sim.h"

#define LINE_BYTES 256

void trace(const char *format, ...)
{
	char line[LINE_BYTES];
	va_list args;

	if (!config.trace)
		return;
	va_start(args, format);
	vsnprintf(line, sizeof line, format, args);
	va_end(args);
	dprintf(STDERR_FILENO, "mlx5sim[%d]: %s\n", getpid(), line);
}

/* For mistakes that an adapter would answer with silence. */
void complain(const char *format, ...)
{
	char line[LINE_BYTES];
	va_list args;

	va_start(args, format);
	vsnprintf(line, sizeof line, format, args);
	va_end(args);
	dprintf(STDERR_FILENO, "mlx5sim: %s\n", line);
}

static char *append_hex(char *end, const u8 *bytes, size_t count)
{
	*end++ = ' ';
	for (size_t i = 0; i < count; i++) {
		*end++ = "0123456789abcdef"[bytes[i] >> 4];
		*end++ = "0123456789abcdef"[bytes[i] & 15];
	}
	return end;
}

/* One write keeps the lines of several processes apart. */
static void write_line(char *line, char *end)
{
	*end++ = '\n';
	if (write(config.log_fd, line, end - line) != end - line)
		complain("cannot write the log: %m");
}

void log_command(const u8 *in, size_t in_bytes, const u8 *out, size_t out_bytes)
{
	char *line = config.log_fd < 0 ? NULL : malloc(LINE_BYTES + 2 * (in_bytes + out_bytes));

	if (line)
		write_line(line, append_hex(append_hex(line + sprintf(line, "cmd %d", getpid()), in, in_bytes), out, out_bytes));
	free(line);
}

void log_wqe(uint32_t qpn, const u8 *wqe, size_t bytes)
{
	char line[LINE_BYTES + 2 * MAX_WQE_BYTES];

	if (config.log_fd >= 0)
		write_line(line, append_hex(line + sprintf(line, "wqe %d %x", getpid(), qpn), wqe, bytes));
}

void log_ready(struct object *qp)
{
	char line[LINE_BYTES + 2 * sizeof qp->qp.qpc];

	if (config.log_objects)
		write_line(line, append_hex(line + sprintf(line, "ready %d %x", getpid(), number_of(qp)), qp->qp.qpc, sizeof qp->qp.qpc));
}

void log_key(struct object *mr, uint32_t key, bool relaxed)
{
	char line[LINE_BYTES];

	if (config.log_objects)
		write_line(line, line + sprintf(line, "key %d %x %u %s", getpid(), key, mr->function, relaxed ? "relaxed" : "strict"));
}

/* A null context stands for the whole process. UARs belong to libmlx5, which pools them. */
void report_leaks(struct object *context)
{
	static const char *const names[] = {
		[CONTEXT] = "CONTEXT", [PD] = "PD", [MKEY] = "MKEY", [CQ] = "CQ", [QP] = "QP", [SRQ] = "SRQ",
		[UMEM] = "UMEM", [AH] = "AH", [CHANNEL] = "CHANNEL", [VAR] = "VAR", [PACING] = "PP", [MATCHER] = "MATCHER",
		[FLOW] = "FLOW", [ACTION] = "ACTION", [COUNTER] = "COUNTER", [WQ_TABLE] = "WQ_TABLE",
	};
	pid_t self = getpid();

	for (struct object *o = NULL; config.leaks && (o = object_next(o));)
		if (o->pid == self && o->kind != UAR && o != context && (!context || o->context == handle_of(context)))
			complain("leaked %s %#x", o->kind == QP && QPC(o, st) == ST_WORK_QUEUE ? "WQ" : names[o->kind], number_of(o));
}

__attribute__((destructor)) static void report_at_exit(void)
{
	if (!config.leaks)
		return;
	state_lock();
	report_leaks(NULL);
	state_unlock();
}
