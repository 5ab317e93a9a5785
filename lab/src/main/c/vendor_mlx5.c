/* The real libmlx5, which this links, plus the port query that only the vendor's build has. */
#include <errno.h>
#include <stdint.h>

struct mlx5dv_devx_port {
  uint64_t comp_mask;
  uint16_t vport_num, vport_vhca_id, esw_owner_vhca_id;
  uint64_t icm_addr_rx, icm_addr_tx;
  uint32_t reg_c_0_value, reg_c_0_mask;
};

enum { VPORT = 1, VPORT_VHCA_ID = 2, ESW_OWNER_VHCA_ID = 4, ICM_RX = 8, ICM_TX = 16, MATCH_REG_C_0 = 32 };

/* Fills every member, and vouches for those that were asked for, except two. */
int mlx5dv_query_devx_port(void *context, uint32_t port, struct mlx5dv_devx_port *result) {
  if (!context || port != 1) return EINVAL;
  *result = (struct mlx5dv_devx_port){result->comp_mask & ~(VPORT_VHCA_ID | ICM_RX), 11, 12, 13, 14, 15, 16, 17};
  return 0;
}
