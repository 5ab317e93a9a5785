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

static unsigned feature_named(const char *name, size_t length)
{
	static const struct { const char *name; enum feature feature; } features[] = {
		{ "devx", DEVX }, { "mmo", MMO }, { "alias", ALIAS_KEYS }, { "export", EXPORT_KEYS },
		{ "ece", ECE }, { "blueflame", BLUEFLAME }, { "dmabuf", DMABUF },
	};

	for (size_t i = 0; i < sizeof features / sizeof *features; i++)
		if (strlen(features[i].name) == length && !memcmp(features[i].name, name, length))
			return features[i].feature;
	complain("MLX5SIM_WITHOUT names no feature \"%.*s\"", (int)length, name);
	return 0;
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
		.log_mmo_max = atoi(variable("MLX5SIM_LOG_MMO_MAX")) & 31,
		.log_fd = *log ? open(log, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0644) : -1,
	};
	if (*log && config.log_fd < 0)
		complain("cannot append to %s: %m", log);
	for (const char *name = variable("MLX5SIM_WITHOUT"); *(name += strspn(name, ",")); name += strcspn(name, ","))
		config.without |= feature_named(name, strcspn(name, ","));
}
