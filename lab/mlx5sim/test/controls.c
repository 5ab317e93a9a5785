/* The functions of mlx5sim.h and the environment variables. The latter are read when a device is opened. */
#include <sys/wait.h>

#include "direct.h"

static struct device d;
static struct direct q;

static void set_up(const char *variable, const char *value)
{
	if (variable)
		setenv(variable, value, true);
	d = open_device(0);
	q = open_direct(&d);
	if (variable)
		unsetenv(variable);
}

static void tear_down(void)
{
	close_direct(&q);
	close_device(&d);
	CHECK(SIM(objects)() == 0);
}

static void pauses(void)
{
	bring_up(&q, false);
	SIM(pause)(true);
	ring(&q, post_write(&q, d.mr->rkey));
	usleep(20000);
	CHECK(poll_cqe(&q) == NO_COMPLETION && *(uint64_t *)q.uar->reg_addr);
	SIM(step)();
	CHECK(poll_cqe(&q) == 0);
	ring(&q, post_write(&q, d.mr->rkey));
	SIM(pause)(false);
	CHECK(await_cqe(&q) == 0);
}

static void injects_faults(void)
{
	int objects = SIM(objects)();

	SIM(fail_wqe)(2, SYNDROME(REMOTE_OP_ERR));
	CHECK(write_once(&q) == 0 && write_once(&q) == SYNDROME(REMOTE_OP_ERR) && write_once(&q) == SYNDROME(WR_FLUSH_ERR));

	SIM(refuse)(2, 6, 0x1234);
	prepare(MLX5_CMD_OP_QUERY_QP, q.qpn);
	CHECK(!mlx5dv_devx_obj_query(q.qp, in, sizeof in, out, sizeof out));
	CHECK(!ibv_dealloc_pd(ibv_alloc_pd(d.context)) && SIM(refusal_pending)());
	prepare_qp(&q);
	CHECK(!create(&d) && refused_with(errno, 6) && GET(create_qp_out, out, syndrome) == 0x1234 && !SIM(refusal_pending)());
	SIM(refuse)(1, 6, 0x1234);
	CHECK(!ibv_create_cq(d.context, 1, NULL, NULL, 0) && errno == ENOMEM);
	SIM(refuse)(1, 6, 0x1234);
	SIM(refuse)(0, 0, 0);
	CHECK(!ibv_dealloc_pd(ibv_alloc_pd(d.context)) && SIM(objects)() == objects);
}

static void counts_pinned_bytes(void)
{
	static _Alignas(4096) char pages[2 * 4096];
	size_t before = SIM(pinned_bytes)();
	struct ibv_pd *pd = ibv_alloc_pd(d.context);
	struct ibv_mr *straddling = ibv_reg_mr(pd, pages + 4095, 2, 0);
	struct ibv_cq *cq = ibv_create_cq(d.context, 255, NULL, NULL, 0);

	CHECK(straddling && cq && SIM(pinned_bytes)() == before + sizeof pages + 256 * 64);
	CHECK(!ibv_destroy_cq(cq) && !ibv_dereg_mr(straddling) && !ibv_dealloc_pd(pd) && SIM(pinned_bytes)() == before);
}

static void logs(void)
{
	char path[64], expected[128], text[65536] = {};
	int fd = memfd_create("log", 0);

	sprintf(path, "/proc/self/fd/%d", fd);
	set_up("MLX5SIM_LOG", path);
	bring_up(&q, false);
	ring(&q, post(&q, MLX5_OPCODE_NOP, 0, NULL, 0));
	CHECK(await_cqe(&q) == 0);
	prepare(MLX5_CMD_OP_2ERR_QP, q.qpn);
	CHECK(!mlx5dv_devx_obj_modify(q.qp, in, 16, out, 16));
	sprintf(expected, "\nwqe %d %x 00000000%06x010000000800000000\ncmd %d 0507%012x%08x%08x %032x\n", getpid(), q.qpn, q.qpn,
		getpid(), 0, q.qpn, 0, 0);
	CHECK(pread(fd, text, sizeof text - 1, lseek(fd, 0, SEEK_END) - strlen(expected)) > 0 && !strcmp(text, expected));
	tear_down();
}

static void reports_leaks(void)
{
	struct ibv_context *context;

	setenv("MLX5SIM_LEAKS", "1", true);
	CHECK((context = open_context(0, 0)) && ibv_alloc_pd(context) && SIM(objects)() == 2);
	capture_stderr();
	ibv_close_device(context);
	CHECK(stderr_had("mlx5sim: leaked PD 0x") && SIM(objects)() == 0);
	capture_stderr();
	if (!fork())
		exit(!ibv_create_cq(open_context(0, 0), 1, NULL, NULL, 0));
	wait(NULL);
	CHECK(stderr_had("mlx5sim: leaked CQ 0x"));
}

static void lacks_features(void)
{
	set_up("MLX5SIM_WITHOUT", "mmo,ece,blueflame,dmabuf,export");
	to_init(&q);
	prepare_mmo(&q);
	CHECK(refused_with(modify(&q), FW_BAD_PARAM));
	prepare_rtr(&q);
	SET(init2rtr_qp_in, in, ece, 1);
	CHECK(refused_with(modify(&q), FW_BAD_PARAM));
	CHECK(!mlx5dv_devx_alloc_uar(d.context, MLX5DV_UAR_ALLOC_TYPE_BF) && errno == EOPNOTSUPP);
	CHECK(!ibv_reg_dmabuf_mr(d.pd, 0, 1, 0, 0, 0) && errno == EOPNOTSUPP);
	tear_down();

	set_up("MLX5SIM_LOG_MMO_MAX", "10");
	bring_up(&q, true);
	CHECK(copy_once(&q, page_of(&d, 0, 1024), page_of(&d, 1, 1024)) == 0);
	CHECK(copy_once(&q, page_of(&d, 0, 1025), page_of(&d, 1, 1025)) == SYNDROME(LOCAL_LENGTH_ERR));
	tear_down();

	setenv("MLX5SIM_WITHOUT", "devx", true);
	CHECK(!open_context(0, MLX5DV_CONTEXT_FLAGS_DEVX));
	d = open_device(0);
	CHECK(!mlx5dv_devx_umem_reg(d.context, d.memory, 1, 0));
	close_device(&d);
}

int main(void)
{
	set_up(NULL, NULL);
	pauses();
	counts_pinned_bytes();
	injects_faults();
	tear_down();
	logs();
	reports_leaks();
	lacks_features();
	puts("controls ok");
}
