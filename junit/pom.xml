<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.verbena</groupId>
    <artifactId>verbena-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>
  <artifactId>verbena-junit</artifactId>
  <description>Runs your own tests and programs on a model of an RDMA adapter, or on Soft-RoCE.</description>

  <properties>
    <internal>false</internal>
    <unreleased>true</unreleased>
  </properties>

  <dependencies>
    <dependency>
      <groupId>org.junit.jupiter</groupId>
      <artifactId>junit-jupiter-api</artifactId>
    </dependency>
    <!-- Surefire brings an engine of its own, but keeps it off the class path that the lab's JVM gets. -->
    <dependency>
      <groupId>org.junit.jupiter</groupId>
      <artifactId>junit-jupiter-engine</artifactId>
      <scope>runtime</scope>
    </dependency>
    <dependency>
      <groupId>org.junit.platform</groupId>
      <artifactId>junit-platform-launcher</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.verbena</groupId>
      <artifactId>verbena-verbs</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <!-- The model travels as source, because it is built against the user's own libibverbs. -->
    <resources>
      <resource>
        <directory>../lab</directory>
        <targetPath>META-INF/verbena-lab</targetPath>
        <includes>
          <include>softroce</include>
          <include>mlx5sim/Makefile</include>
          <include>mlx5sim/make-sysfs.sh</include>
          <include>mlx5sim/mlx5sim-run</include>
          <include>mlx5sim/include/*</include>
          <include>mlx5sim/src/*</include>
        </includes>
      </resource>
    </resources>
    <plugins>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <configuration>
          <archive>
            <manifestEntries>
              <Automatic-Module-Name>dev.verbena.junit</Automatic-Module-Name>
            </manifestEntries>
          </archive>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
