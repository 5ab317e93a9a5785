/* The environment variables that shape the device. */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "sim.h"

struct config config = { .log_fd = -1 };

static const char *variable(const char *name)
{
	return getenv(name) ?: "";
}

static bool switched_on(const char *name)
{
	return *variable(name) && strcmp(variable(name), "0");
}

/* In the order of their bits. */
static const char *const features[] = { "devx", "mmo", "alias", "export", "ece", "blueflame", "dmabuf", NULL };
static const char *const quirks[] = { "bond", "real_time", "relaxed_only", "late_writes", "small_switch", NULL };

static unsigned bits_named(const char *list, const char *const *known)
{
	unsigned bits = 0;

	for (const char *name = variable(list); *(name += strspn(name, ",")); name += strcspn(name, ",")) {
		size_t length = strcspn(name, ","), i = 0;

		while (known[i] && (strlen(known[i]) != length || memcmp(known[i], name, length)))
			i++;
		if (known[i])
			bits |= 1u << i;
		else
			complain("%s names no feature \"%.*s\"", list, (int)length, name);
	}
	return bits;
}

unsigned function_count(void)
{
	int count = atoi(variable("MLX5SIM_DEVICES"));

	return count < 1 ? 1 : count > MAX_FUNCTIONS ? MAX_FUNCTIONS : count;
}

void config_read(void)
{
	const char *log = variable("MLX5SIM_LOG");

	if (config.log_fd >= 0)
		close_own(config.log_fd);
	config = (struct config){
		.roce = !strcmp(variable("MLX5SIM_LINK"), "roce"),
		.trace = switched_on("MLX5SIM_TRACE"),
		.leaks = switched_on("MLX5SIM_LEAKS"),
		.log_objects = *log && switched_on("MLX5SIM_LOG_OBJECTS"),
		.without = bits_named("MLX5SIM_WITHOUT", features),
		.with = bits_named("MLX5SIM_WITH", quirks),
		.log_mmo_max = atoi(variable("MLX5SIM_LOG_MMO_MAX")) & 31,
		.log_fd = *log ? open(log, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0644) : -1,
	};
	if (*log && config.log_fd < 0)
		complain("cannot append to %s: %m", log);
}
